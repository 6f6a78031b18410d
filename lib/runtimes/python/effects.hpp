// What a function or a class body may do when it is run, going by its own syntax.
#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "python/syntax/tree.hpp"

namespace elfcheck::python {

struct Effects {
  struct Import {
    /// With its leading dots.
    std::string_view module;
    /// What `from` takes of it, which may be a submodule; empty for a plain import.
    std::string_view name;
    /// The local name that it binds.
    std::string_view alias;
  };

  std::vector<Import> imports;
  /// What it calls, as dotted names. One that starts with a dot is a method of an object that has no name.
  std::vector<std::string> calls;
  /// Of a class: the dotted names that its body reads.
  std::vector<std::string> reads;
  /// The names of its module that it may bind.
  std::vector<std::string_view> globals;
  /// It names one of the ways to open a library.
  bool loads = false;
  bool raises = false;
  bool reads_release = false;
  /// It changes the module search path, the table of modules or the environment.
  bool changes_process = false;
  /// It calls one of its parameters.
  bool calls_argument = false;
  /// It may bind any name of its module, as through globals() or exec.
  bool binds_any_global = false;
  /// It or a function within it sets attributes whose names it computes.
  bool sets_attributes = false;
  /// It or a function within it names __all__.
  bool lists_names = false;
  /// Of a class: it defines __init_subclass__.
  bool hooks_subclasses = false;
};

/// Looks at each definition of one file once. Safe for several threads.
class EffectIndex {
 public:
  /// Of a class, what its body does. Its methods are not run with it.
  const Effects& of(const Node& definition, const Tree& tree) const;

 private:
  mutable std::mutex mutex_;
  mutable std::unordered_map<const Node*, Effects> effects_;
};

/// Whether ctypes, cffi, importlib or sys has a way of this name to open a library, or to change how one is
/// opened.
bool is_loader_name(std::string_view name);

}  // namespace elfcheck::python
