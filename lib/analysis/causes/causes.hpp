// From faults to their causes: each once, with the files involved and what came close to answering.
#pragma once

#include "rules/fault.hpp"

namespace elfcheck::causes {

using rules::Fault;
using rules::Faults;
using simulate::Run;

struct Involved {
  using Part = InvolvedFile::Part;
  Part part;
  std::string path;
  std::string release;
  std::string owner;
  std::optional<LayerChange> layer;
  /// Set for a file that the fault's run loaded.
  loader::ObjectId id = loader::kNoObject;
  std::optional<Package> package;
};

/// Evidence, of which each kind says what `path` and `detail` are.
struct Clue {
  enum class Kind {
    /// On its own, the object would load `path`.
    came_first,
    /// The object is linked against the framework whose module is `path` and whose label is `detail`.
    other_framework_release,
    /// `path` has the symbol under the version `detail`, as the symbol `detail`, or unexported.
    other_version,
    other_string_abi,
    other_linkage,
    other_signature,
    hidden,
    /// `path` is loaded and has the symbol, but is not in the object's scope.
    out_of_scope,
    /// `path` lies near the object and has the symbol, but is not loaded.
    not_loaded_first,
    /// The newest version that `path` offers is `detail`.
    newest_version,
    /// `path` is the library, but the search cannot get there.
    off_path,
    lost_link,
    flattened_link,
    other_major,
    /// The search came by `path`, which is `detail`, is for the machine `detail`, or has the flaw `detail`.
    lookalike,
    other_machine,
    passed_over,
    /// ld.so.conf's file `detail` lists the folder of `path`; or the cache names `path`, which is gone.
    not_in_cache,
    gone_from_cache,
    /// The loader is in its secure mode, for the reason `detail` or else by --secure, and `path` is the
    /// program.
    secure_mode,
    /// `path` is built for the C library `detail`, and the system has the other.
    other_libc,
    /// A snapshot does not hold the rest.
    unrecorded,
  };
  Kind kind;
  std::string path;
  std::string detail;
};

/// A dependency that may be the one to lack a symbol which names no library.
struct Suspect {
  enum class Confidence { possible, likely, certain };
  Confidence confidence = Confidence::possible;
  loader::ObjectId id = loader::kNoObject;
  /// What it was asked for as.
  std::string library;
  /// Another copy of it that has the symbol.
  std::string copy;
  /// Its symbol that starts most like the missing one, if no other dependency's comes close.
  std::string like_named;
  bool is_out_of_range = false;
  /// The file has no other dependency, but for the C and C++ runtimes.
  bool is_only = false;
};

struct Cause {
  /// The most severe of its occurrences, with the provider filled in if that could be inferred.
  Fault fault;
  /// That of the fault as the rules made it.
  std::string key;
  /// The fault's own run first.
  std::vector<const Run*> runs;
  std::vector<std::string> other_scenarios;
  /// The object's paths in other occurrences, where links give it several.
  StringSet other_paths;
  /// From the program to the object.
  std::vector<std::string> chain;
  std::vector<Involved> files;
  std::vector<Clue> clues;
  std::vector<Suspect> suspects;
  /// What the packages' metadata shows to be behind it.
  std::vector<facts::Unmet> unmet;
  std::vector<facts::Gutted> gutted;
  std::vector<facts::PathConflict> conflicts;
  std::optional<facts::Overwritten> overwritten;
  /// A package of the user's site that hides the environment's own release.
  std::optional<facts::Shadowed> shadowed;
  /// A package whose name says that it is for another CUDA than the target has, and the name for that one.
  facts::Installed wrong_build;
  std::string other_build;
};

using Causes = std::vector<Cause>;

/// The copy that a failing file was built with tends to lie beside it, or in a folder that it has built in.
std::vector<std::string> folders_near_failures(const std::vector<rules::Judged>& runs);

/// The most severe first, and without what --ignore names.
Causes find_causes(const Facts& facts, const std::vector<rules::Judged>& runs, Faults at_rest);

/// An import stops at its first missing library, so the later ones are listed under that.
Faults fold_missing_libraries(Faults faults);

/// With `search_symbols`, also looks for near misses among symbols, which is slower.
Cause explain(const Facts& facts, Cause cause, bool search_symbols);

Involved describe_file(const Facts& facts, Involved::Part part, const std::string& path,
                       loader::ObjectId id = loader::kNoObject);

/// The files on the target that could answer to a name for the file `asker`, those beside it first.
std::vector<std::string> usable_copies(const Facts& facts, const std::string& asker, std::string_view name);

/// Empty if no copy of the library has what the fault misses.
std::string copy_that_has_it(const Facts& facts, const Fault& fault, const std::string& library);
/// The likeliest first. With `search_symbols`, also by their symbols' names, which is slower.
std::vector<Suspect> rank_suspects(const Facts& facts, const Fault& fault, bool search_symbols);

void blame_packages(const Facts& facts, Cause& cause);
void add_system_clues(const Facts& facts, Cause& cause);
void add_symbol_near_misses(const Facts& facts, Cause& cause);
void add_version_near_misses(const Facts& facts, Cause& cause);
void add_library_near_misses(const Facts& facts, Cause& cause);

}  // namespace elfcheck::causes
