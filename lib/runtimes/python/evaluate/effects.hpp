// What a function or a class may do when it is run, going by its own text.
#pragma once

#include <unordered_map>
#include <vector>

#include "python/modules.hpp"

namespace elfcheck::python {

struct Effects {
  bool imports = false;
  bool loads = false;
  /// The names of its module that it may bind.
  std::vector<std::string_view> globals;
  /// It may bind any name of its module, as through globals() or exec.
  bool binds_any_global = false;
  /// It or a function within it sets attributes whose names it computes.
  bool sets_attributes = false;
  /// It or a function within it names __all__.
  bool lists_names = false;
  /// Of a class: it defines __init_subclass__.
  bool hooks_subclasses = false;

  bool imports_or_loads() const { return imports || loads; }
};

/// Looks at each definition once.
class EffectIndex {
 public:
  /// Of a class, what its body does. Its methods are not run with it.
  const Effects& of(const Node& definition, const Source& source);
  /// The functions and methods that it calls, by their last names.
  const std::vector<std::string_view>& names_called_by(const Node& definition, const Source& source);
  /// It or something that it calls is named for versions, as a check of another package's release does.
  bool works_with_versions(const Node& definition, const Source& source);

 private:
  std::unordered_map<const Node*, std::vector<std::string_view>> calls_;
  std::unordered_map<const Node*, bool> works_with_versions_;
  std::unordered_map<const Node*, Effects> effects_;
};

}  // namespace elfcheck::python
