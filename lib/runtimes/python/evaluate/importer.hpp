// The import system: sys.modules, finders, running a module's code, and loading an extension module.
#pragma once

#include <set>

#include "python/evaluate/flow.hpp"

namespace elfcheck::python {

class Importer {
 public:
  explicit Importer(Interpreter& python);

  /// What Python does before the first import: its own modules, .pth files and sitecustomize.
  void start_up();
  /// While the result lives, the scenario can do without the code that is run.
  Scoped<bool> as_optional() { return {is_optional_, true}; }

  void execute_import(const Node& statement);
  void execute_import_from(const Node& statement);
  Value import_module(const std::string& name);
  /// Nothing if there is no such module; no exception has then been raised.
  std::optional<Value> try_import(const std::string& name);
  /// Nothing unless it is a standard module that has a model.
  std::optional<Value> import_model(const std::string& name);

  std::optional<FoundModule> find_module(const std::string& name, Value parent_path);
  std::vector<std::string> folders_in(Value path);
  /// Whether a module that the last search did not find may be there all the same.
  bool may_have_missed(const std::string& name);
  /// Whether a finder that could have the module of the last search gave an answer that is not known.
  bool may_have_been_supplied() const { return is_finder_unknown_ || may_be_supplied_; }
  bool is_asking_finders() const { return is_asking_finders_; }

  Namespace* new_module(const std::string& name, const FoundModule& found);
  void load_file(Namespace& module, const FoundModule& found);
  void run_unit(Namespace& module, const Source& source, Unit::Origin origin);
  void run_text(const Source& source, Namespace& globals, Namespace& locals);

  /// sys.modules.
  Namespace& imported() const { return *imported_; }
  /// Null until start-up has made it.
  Namespace* sys() const { return sys_; }

 private:
  // imports.cpp
  std::optional<Value> import_if_submodule(Namespace& package, const std::string& name);
  void import_all(Value module);
  static const Source* model_for(const Namespace& module);
  std::string absolute_name(std::string_view module) const;
  std::optional<Value> ask_finders(const std::string& name, Value parent_path);
  Value report_missing(const std::string& name, bool is_optional);
  bool has_unknown_path();
  /// Empty if there is none.
  std::string archive_on_path();
  Value load(const std::string& name, const FoundModule& found);
  void give_up_on_module(gaps::Reason reason, const std::string& file, const std::string& problem);

  // extensions.cpp
  void load_extension(Namespace& module, const std::string& path);
  void check_start_function(Handle library, std::string_view module);
  bool follow_own_source(Namespace& module, const std::string& path);
  void follow_embedded_import(const EmbeddedImport& embedded);

  Interpreter& python_;
  Flow& flow_;
  Budget& budget_;
  const Modules& modules_;
  Host& host_;

  Namespace* imported_ = nullptr;
  Namespace* sys_ = nullptr;
  /// Models whose real module has not been followed for its own imports yet.
  StringSet untraced_;
  /// The extension modules whose source is followed in their place.
  std::set<const Namespace*> compiled_;
  std::set<const Namespace*> made_by_mypyc_;
  /// The names that `from` has asked a package for, and that were none of its submodules.
  StringSet no_submodules_;
  StringMap<std::size_t> failed_imports_;
  StringMap<Raised> last_failures_;
  /// The finders that .pth files have installed, which may supply any module.
  Values start_up_finders_;
  bool is_optional_ = false;
  bool lists_modules_ = false;

  /// The last search may have missed a module, as part of the path or a finder is not known.
  bool is_search_open_ = false;
  /// The last missing module's own package has a finder, whose answer is not known.
  bool is_finder_unknown_ = false;
  /// One of the start-up finders has given an answer that is not known.
  bool may_be_supplied_ = false;
  bool is_asking_finders_ = false;
};

/// For a module's name as an import statement has it, in the code of the module `globals`.
std::string absolute_name_in(const Namespace& globals, std::string_view module);

}  // namespace elfcheck::python
