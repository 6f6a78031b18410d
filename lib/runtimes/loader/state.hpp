// The inside of a Process, which the stages of loading work on.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "loader/installation.hpp"
#include "loader/process.hpp"
#include "loader/static_tls.hpp"
#include "support/text.hpp"

namespace elfcheck::loader {

inline constexpr std::size_t kMaxObjects = 100'000;
/// Candidates tried by one process. Past the first number, a trace leaves out those that are simply absent.
inline constexpr std::size_t kMaxTracedAttempts = 50'000;
inline constexpr std::size_t kMaxAttempts = 2'000'000;

/// An object and all that it depends on, breadth first.
struct Closure {
  std::vector<ObjectId> order;
  std::vector<ObjectId> sorted;

  explicit Closure(std::vector<ObjectId> objects);
  bool contains(ObjectId id) const;
};

/// What the loader keeps about an object, beside its LoadedObject.
struct Link {
  static constexpr std::uint32_t kNotGlobal = ~0U;

  /// Its own directories, expanded. Null if it has none. For musl, RUNPATH counts as RPATH.
  std::shared_ptr<const Directories> rpath;
  std::shared_ptr<const Directories> runpath;
  /// The nearest object with an RPATH among those that brought this one in.
  ObjectId rpath_ancestor = kNoObject;
  std::string origin;
  /// musl: a search has found it, so it answers to its file name.
  bool has_short_name = false;
  /// Under ldd, a missing library takes a place in the list, and none in the search order.
  bool is_placeholder = false;

  /// One for each of the file's dependencies, kNoObject where that failed. Valid once `expanded`.
  std::vector<ObjectId> dependencies;
  bool expanded = false;
  /// Set once it has been the root of a dlopen.
  std::shared_ptr<const Closure> closure;

  std::uint32_t global_position = kNotGlobal;
  /// How long the global scope was when it was relocated.
  std::uint32_t globals_at_load = 0;
  /// The closures that it searches besides the global scope: the one that loaded it, then later ones.
  std::vector<std::shared_ptr<const Closure>> local_scopes;
  bool deepbind = false;
  bool lazy = false;
  bool relocated = false;
  const Linkage* linkage = nullptr;
  /// Its lazy references that were not known to resolve when it was loaded.
  std::vector<std::uint32_t> doubtful_calls;
};

/// What a dlopen changes even if it fails.
struct Lasting {
  struct Name {
    ObjectId object = kNoObject;
    /// A soname answers a request, but a Verneed sees it only after it has done so once.
    bool recorded = false;
  };

  /// The loader's own list, which leaves out what was rolled back.
  std::vector<ObjectId> list;
  StringMap<Name> names;
  /// glibc reports whatever errno holds, and a search that opens nothing leaves it as it was. It tries a
  /// folder that is not there only once; null stands for the cache.
  std::errc last_error = std::errc::no_such_file_or_directory;
  std::unordered_set<const Directory*> known_absent;
  StaticTls tls;
  bool stack_is_executable = false;
};

struct Process::State : Lasting {
  const System* system = nullptr;
  std::shared_ptr<const Settings> settings;
  /// Null for a program that is static or cannot be started.
  const Installation* loader = nullptr;
  bool is_static = false;
  /// As under ldd, where nothing is hidden and nothing runs.
  bool tracing = false;
  int cpu_level = kAssumedCpuLevel;
  std::shared_ptr<const Directories> library_path;

  std::vector<LoadedObject> objects;
  std::vector<Link> links;
  std::vector<Search> searches;
  std::size_t attempts = 0;
  /// The store has one Object for each device and inode. The program and the interpreter are not in here.
  std::unordered_map<const elf::Object*, ObjectId> by_file;
  ObjectId interpreter = kNoObject;

  std::vector<ObjectId> global_scope;
  std::vector<ObjectId> relocation_history;
  /// The simulation goes on where the loader stops, and what it does from there must leave no trace.
  std::optional<Lasting> at_failure;

  std::uint32_t step = 0;
  Step start_up;
  std::vector<std::string> assumptions;

  const Traits& traits() const { return loader->traits(); }
  const std::string& program_name() const;
  /// As messages spell it.
  const std::string& name_of(ObjectId id) const;
  /// The object that a Verneed naming `file` refers to.
  ObjectId named_by_version(std::string_view file) const;
  /// The value of a tunable in GLIBC_TUNABLES.
  std::optional<std::uint64_t> tunable(std::string_view name) const;

  /// Appends to the list. `parent` is the object whose RPATH it inherits.
  ObjectId add_object(LoadedObject object, ObjectId parent, std::string origin);
  void add_name(std::string_view name, ObjectId id, bool recorded);
  void make_global(ObjectId id);
  /// Call after a failure may have been added to a step, before anything lasting is changed.
  void notice_failure(const Step& current);
};

using State = Process::State;

/// The directory of `path`, made absolute and otherwise left as it is spelled.
std::string origin_of(const fs::View& view, std::string_view path);

}  // namespace elfcheck::loader
