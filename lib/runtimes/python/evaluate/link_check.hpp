// Finds what one package needs of another and does not get: a module, a name, a parameter or a release.
//
// The evaluation is not exact, so something that seems to be missing is a link error only if nothing unseen
// could have supplied it. A package that seems to lack a part of itself is always taken for our own mistake,
// since its makers would have noticed.
#pragma once

#include <set>

#include "python/evaluate/flow.hpp"

namespace elfcheck::python {

class LinkCheck {
 public:
  explicit LinkCheck(Interpreter& python);

  // link_errors.cpp
  /// Nothing unless the module's absence is a link error.
  std::optional<FailureId> blame_missing_module(const std::string& name);
  bool has_load_among(const std::vector<FailureId>& causes) const;
  /// Whether the code that is being run belongs to another package than the module.
  bool is_foreign(std::string_view module) const;
  bool quotes(const Source* source, std::string_view word);
  /// For a dotted name among the constants of an extension module, which may register such a module.
  void note_name_in_extension(const std::string& name) { names_in_extensions_.insert(name); }

  // missing_names.cpp
  /// These raise for what another package is sure to lack, and say whether they did.
  bool raise_if_lacking(Value module, std::string_view name, bool is_import);
  bool raise_if_refused(const Function& function, const Arguments& arguments);
  /// For a module without a hook, whose code may not all have been followed.
  bool is_sure_to_lack(const Namespace& module, std::string_view name);
  bool has_submodule(const Namespace& module, std::string_view name);
  void add_name_source(Namespace& module, Sequence*& sources, Value source);
  void add_unread_file(Namespace& module, const std::string& path);
  /// For what code that is not followed was given, and may bind in any module under its name.
  void note_possible_export(Value value);
  /// For a module that hand-written C of its own package names, and so may add names to.
  void note_filled_by_extension(const std::string& module) { filled_by_extensions_.insert(module); }
  /// For the model of a standard module, what its real source binds.
  void note_real_module(Value model, Namespace* real) { real_modules_[model.get()] = real; }

  // refused_releases.cpp
  void note_name_read(Namespace& module, std::string_view name);
  /// The code has read the release of `provider`, whose file or metadata is at `path`.
  void note_version_read(std::string_view provider, std::string_view path);
  /// Whether it has done so just now, so that a check of that release may be under way.
  bool is_checking_version() const;
  std::optional<FailureId> blame_version_check(Value exception);
  /// For a model of a package's native code: raises the exception for the module that has called into it.
  void refuse_caller(std::string_view runtime, Value exception);
  void check_numpy_interface(const Namespace& module, const std::string& path, Handle library);

 private:
  struct VersionRead {
    std::string provider;
    std::string path;
    Moment moment = 0;
    std::uint64_t step = 0;
  };

  std::string_view distribution_root(std::string_view module) const;
  FailureId note_link_error(LinkError error);
  bool may_find_elsewhere(const std::string& name);
  bool may_register_unseen(const Namespace& parent, const std::string& name);

  bool may_be_filled(const Namespace& module, std::string_view name);
  bool may_bind(const std::string& path, std::string_view name);
  bool may_have_unseen(const Namespace& module, std::string_view name);
  std::string new_home_of(const Namespace& module, std::string_view name);
  /// The text of the AttributeError; nothing unless the module is sure to lack the name.
  std::optional<std::string> refusal_of(Namespace& module, std::string_view name);
  std::optional<std::string> refusal_by_hook(Value hook, std::string_view name);

  Interpreter& python_;
  Flow& flow_;
  Budget& budget_;
  const Modules& modules_;
  Host& host_;

  std::set<FailureId> link_errors_;
  VersionRead version_read_;
  /// Names that code which was not followed may have given to any module.
  StringSet names_bound_unseen_;
  /// By the path of a file whose code was not followed.
  StringMap<StringSet> names_sought_;
  std::map<const Object*, Namespace*> real_modules_;
  StringSet names_in_extensions_;
  StringSet filled_by_extensions_;
};

}  // namespace elfcheck::python
