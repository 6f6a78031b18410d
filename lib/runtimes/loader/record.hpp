// What a simulation records: the objects it loaded, each search with its trace, and what went wrong.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck::loader {

/// An index into Process::objects(). The program is 0.
using ObjectId = std::uint32_t;
inline constexpr ObjectId kProgram = 0;
inline constexpr ObjectId kNoObject = std::numeric_limits<ObjectId>::max();

/// An index into Process::searches().
using SearchId = std::uint32_t;
inline constexpr SearchId kNoSearch = std::numeric_limits<SearchId>::max();

/// The rule that proposed a path.
using Via = Rule;

/// As reports spell it: "program", "interpreter", "path", "RPATH", "LD_LIBRARY_PATH", "RUNPATH",
/// "ld.so.cache", "default", "assumed".
std::string_view to_string(Via via);

struct Attempt {
  /// The loader passes over a file that is `skipped`, and one that is `fatal` ends the search with an error.
  using Outcome = Candidate::Result;

  Via via = Via::path;
  /// For RPATH and RUNPATH, the object that carries the tag.
  ObjectId tag_owner = kNoObject;
  /// The candidate. Empty for a cache without an entry. Absent hwcaps subfolders are not listed.
  std::string path;
  Outcome outcome = Outcome::absent;
  /// Why it was skipped or is fatal, such as "wrong ELF class".
  std::string reason;
};

struct Search {
  enum class Cause { needed, filter, preload, dlopen };

  std::string name;
  Cause cause = Cause::needed;
  /// For dlopen, the caller.
  ObjectId requester = kNoObject;
  /// 0 is start-up, and n the nth dlopen.
  std::uint32_t step = 0;
  /// Empty when a loaded object matched by name.
  std::vector<Attempt> attempts;
  ObjectId result = kNoObject;
  /// The result had been loaded before.
  bool reused = false;
};

struct LoadedObject {
  /// What was asked for when it was loaded.
  std::string name;
  /// As the loader spells it in messages, so not normalised. For an assumed library, its name.
  std::string path;
  /// Null for the neutral program and for an assumed library.
  const elf::Object* file = nullptr;
  Via via = Via::program;
  /// The requester of the search that loaded it, which for dlopen is the caller.
  ObjectId loaded_by = kNoObject;
  SearchId search = kNoSearch;
  std::uint32_t step = 0;
  /// Its dlopen failed. It stays in the list, out of every scope, so that problems can refer to it.
  bool rolled_back = false;
};

struct Problem {
  enum class Kind {
    library_not_found,
    /// A candidate that the loader refuses, or a program that cannot be started.
    bad_library,
    /// Tables that cannot be read. The real loader has no message for that, and may crash.
    damaged_file,
    interpreter_not_found,
    /// The file in the loader's place is a static program.
    interpreter_is_stub,
    version_not_found,
    undefined_symbol,
    static_tls,
    executable_stack,
    isa_level,
    assertion,
    preload_ignored,
    no_version_information,
    /// Any other line that the loader prints before going on.
    other_warning,
  };

  Kind kind = Kind::library_not_found;
  /// It fails the step. Otherwise the loader goes on.
  bool fatal = true;
  /// What the loader prints at start-up or at a lazy call (without the newline), or dlerror() returns, had
  /// this been the first problem. Empty where the loader says nothing.
  std::string message;
  /// The cause alone, such as "file too short", for the kinds where the kind does not tell it.
  std::string reason;
  /// The object that asked for the library, version or symbol, or that is refused.
  ObjectId object = kNoObject;
  /// The library asked for, or the file that the symbol's or version's Verneed names.
  std::string library;
  /// The refused or damaged file.
  std::string path;
  std::string symbol;
  std::string version;
  /// The loaded object that answers to `library`; for static TLS, the definer.
  ObjectId provider = kNoObject;
  /// The search that failed.
  SearchId search = kNoSearch;
};

/// The result of start-up or of one dlopen.
struct Step {
  bool succeeded = true;
  /// The program or the opened object, even if rolled back; kNoObject if the name led to none.
  ObjectId root = kNoObject;
  /// In the loader's order, so the first fatal one is what it reports. The simulation goes on where the
  /// loader stops, to list the rest, but leaves out symbols that a missing library or version explains.
  std::vector<Problem> problems;

  const Problem* first_failure() const;
};

struct Binding {
  ObjectId object = kNoObject;
  std::string symbol;
  std::string version;
  /// kNoObject for an unresolved reference.
  ObjectId provider = kNoObject;
  bool lazy = false;
  bool weak = false;
};

}  // namespace elfcheck::loader
