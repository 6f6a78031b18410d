// The simulator: a process as the target's dynamic loader would build it.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "elf/store.hpp"
#include "fs/view.hpp"
#include "loader/record.hpp"
#include "loader/static_tls.hpp"

namespace elfcheck::loader {

/// One state of a target, with all that its processes can share: loaders, caches and earlier lookups. Safe
/// for several threads. A what-if view gets a System of its own over the same store.
class System {
 public:
  System(std::shared_ptr<const fs::View> view, std::shared_ptr<const elf::Store> store);
  /// The same target after a change. Shares the store and whatever else depends on file contents alone.
  System(std::shared_ptr<const fs::View> view, const System& original);
  ~System();

  const fs::View& view() const { return *view_; }
  const elf::Store& store() const { return *store_; }

  struct Shared;
  Shared& shared() const { return *shared_; }

 private:
  std::shared_ptr<const fs::View> view_;
  std::shared_ptr<const elf::Store> store_;
  std::unique_ptr<Shared> shared_;
};

/// What a process inherits.
struct Settings {
  /// LD_LIBRARY_PATH, LD_PRELOAD and GLIBC_TUNABLES; empty is unset.
  std::string library_path;
  std::string preload;
  std::string tunables;
  /// LD_BIND_NOW.
  bool bind_now = false;
  bool secure = false;
  /// A level such as "x86-64-v3". If empty, one is assumed, and stated where it mattered.
  std::string cpu;
  /// argv[0], as start-up messages show it. If empty, the program's path.
  std::string program_name;
  /// Globs for sonames that will be there at run time. One that is not found counts as loaded, and as
  /// defining what `assumed_defines` says.
  std::vector<std::string> assumed_libraries;
  /// Whether such a library has an unversioned symbol that an object which depends on it lacks.
  std::function<bool(const std::string& library, std::string_view symbol)> assumed_defines;
  /// Globs for symbols that a program which is not at hand would define.
  std::vector<std::string> assumed_symbols;
};

/// Throws Failure unless `cpu` is empty or a level that Settings::cpu takes.
void validate_cpu(std::string_view cpu);

struct OpenRequest {
  std::string name;
  bool lazy = false;
  bool global = false;
  bool deepbind = false;
  bool noload = false;
  ObjectId caller = kProgram;
};

/// A value: copy it to try two continuations. Const methods are safe for several threads. The System must
/// outlive it.
class Process {
 public:
  /// Starts a program; a shared library is loaded as `ld.so PATH` would. Throws Failure if the path is not
  /// an ELF file that could be either, or if its loader is of an unknown kind.
  static Process exec(const System& system, const std::string& path, const Settings& settings);

  /// Starts a program that needs only the C library, for the machine and the C library of `like`, or of the
  /// target's own programs if that is null. Throws Failure if the target has no such loader.
  static Process exec_neutral(const System& system, const elf::Object* like, const Settings& settings);

  Process(const Process& other);
  Process(Process&& other) noexcept;
  Process& operator=(const Process& other);
  Process& operator=(Process&& other) noexcept;
  ~Process();

  /// Throws Failure in a static program. If start-up found no interpreter, repeats that failure.
  Step dlopen(const OpenRequest& request);

  const System& system() const;
  const Step& start_up() const;
  /// The program has no interpreter, so nothing was loaded.
  bool is_static() const;

  /// In the order of loading: the interpreter where it is first needed, and no vDSO.
  const std::vector<LoadedObject>& objects() const;
  /// The loader's own list: the same without what was rolled back, and a filter's target ahead of it.
  const std::vector<ObjectId>& link_map() const;
  /// Every request for a library, in order, reused ones included: these are the edges of the graph.
  const std::vector<Search>& searches() const;

  /// The loaded object with this path or soname, or else with this file name.
  ObjectId find_object(std::string_view name) const;
  /// The path that dlopen would now settle on, without loading it; the Search's `result` is set only if it
  /// is loaded already. With `ignore_loaded`, as if no loaded object had that name.
  Search probe(const std::string& name, ObjectId caller, bool ignore_loaded = false) const;

  /// The lazy references of objects from `first` on that would fail if they were called now.
  std::vector<Problem> failing_lazy_calls(ObjectId first = kProgram) const;
  /// Where each reference of a loaded or rolled-back object is bound, or would be if called now, in
  /// relocation order. With a `symbol`, only its references.
  std::vector<Binding> bindings(ObjectId object, std::string_view symbol = {}) const;
  /// Only the references to these symbols: indexes in the object's table, in rising order.
  std::vector<Binding> bindings_of(ObjectId object, std::span<const std::uint32_t> symbols) const;

  /// The objects in which a live object's references are sought, in order.
  std::vector<ObjectId> scope_of(ObjectId object) const;
  /// The objects that it needs, directly or not, breadth first after itself.
  std::vector<ObjectId> dependencies_of(ObjectId object) const;
  const std::vector<ObjectId>& global_scope() const;

  const StaticTls& static_tls() const;
  /// Such as "glibc 2.36" or "musl".
  std::string loader_name() const;
  /// The directories searched last.
  std::vector<std::string> default_directories() const;
  /// Whole sentences on what had to be assumed and made a difference, such as the CPU level.
  std::vector<std::string> assumptions() const;

  struct State;

 private:
  explicit Process(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace elfcheck::loader
