// The import system: sys.modules, finders, and running a module's code.

#include <algorithm>

#include "fs/path.hpp"
#include "python/evaluate/interpreter.hpp"
#include "python/evaluate/models.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxModuleNameSize = 1024;
// Python runs a module again each time that its import has failed. A retry after a preload needs no more.
constexpr std::size_t kMaxAttempts = 3;

std::string parent_of(std::string_view module) {
  return std::string(module.substr(0, contains(module, ".") ? module.rfind('.') : 0));
}

std::string leaf_of(std::string_view module) { return std::string(module.substr(module.rfind('.') + 1)); }

}  // namespace

Importer::Importer(Interpreter& python)
    : python_(python),
      flow_(python.flow()),
      budget_(python.budget()),
      modules_(python.modules()),
      host_(python.host()),
      imported_(python.space(Kind::locals)) {}

void Importer::start_up() {
  lists_modules_ = host_.lists_modules();
  const Scoped optional(is_optional_, true);
  imported_->names.set("_target", python_.space(Kind::module, "_target"));
  Namespace* builtins = as<Namespace>(import_model("builtins").value_or(nullptr));
  python_.set_builtins(builtins);
  for (const std::string_view name : split(text_of(python_.builtin("_OTHERS")).value_or(""), " ")) {
    builtins->names.set(name, python_.something());
  }
  sys_ = as<Namespace>(import_model("sys").value_or(nullptr));
  // Python has these before any import of ours, and they need no extension module.
  for (const char* name : {"os", "site"}) {
    import_model(name);
    untraced_.erase(name);
  }
  for (const StartUpCode& line : modules_.environment().start_up_code) {
    Namespace* scope = new_module("site", {});
    scope->names.set("sitedir", python_.text(fs::parent_of(line.file)));
    run_unit(*scope, modules_.source_of_line(line), Unit::Origin::package);
    // site prints such a failure and goes on.
    flow_.raised.clear();
    flow_.is_alive = true;
  }
  for (const char* name : {"sitecustomize", "usercustomize"}) {
    // A distribution's own only reports crashes.
    if (const std::optional<FoundModule> found = find_module(name, nullptr);
        found && found->kind == FoundModule::Kind::source && !modules_.is_in_standard_library(found->file)) {
      try_import(name);
      flow_.raised.clear();
      flow_.is_alive = true;
    }
  }
  const Sequence* finders = python_.items_of(python_.attribute(sys_, "meta_path"));
  start_up_finders_.assign(finders->items.begin(), finders->items.end());
}

/// A scenario is cut short only by a module that it is sure to import.
void Importer::give_up_on_module(gaps::Reason reason, const std::string& file, const std::string& problem) {
  host_.give_up({.reason = reason,
                 .file = file,
                 .detail = problem,
                 .cuts_short = flow_.open_branches == 0 && !is_optional_});
}

void Importer::run_unit(Namespace& module, const Source& source, Unit::Origin origin) {
  const Node* block = source.tree ? source.tree->module() : nullptr;
  if (block == nullptr) {
    module.is_open = true;
    if (origin == Unit::Origin::package && source.is_unrecorded) {
      host_.give_up({gaps::Reason::unrecorded_source});
    } else if (origin == Unit::Origin::package) {
      give_up_on_module(gaps::Reason::unreadable_source, source.path, source.problem);
    }
    return;
  }
  const Unit* unit = python_.new_unit(source, origin, module);
  // A model that is run after a package's own source only adds to it.
  module.unit = module.unit == nullptr ? unit : module.unit;
  Frame frame{unit, &module, flow_.frame};
  const Scoped current(flow_.frame, &frame);
  // What a module does, it does for good, whatever the doubts about the import that set it off.
  const Scoped<std::vector<Write>*> journal(flow_.journal, nullptr);
  const Scoped<Moment> conditional(flow_.conditional_since, 0);
  const Scoped began(flow_.module_began, python_.tick());
  const Scoped guards(flow_.own_guards, flow_.guards.size());
  const Scoped<std::vector<Raised>> handling(flow_.handling, {});
  const auto idle = budget_.idle_anew();
  for (const Node* statement : block->children) {
    const std::size_t mark = flow_.raised.size();
    budget_.restart_idle();
    python_.execute(statement);
    if (flow_.raised.size() == mark && flow_.is_alive) {
      continue;
    }
    const bool was_alive = std::exchange(flow_.is_alive, true);
    std::vector<Raised> flying = flow_.take_raised(mark);
    std::erase_if(flying, [&](const Raised& each) {
      return each.causes.empty() &&
             (was_alive ||
              python_.is_subclass(python_.type_of(each.exception), python_.builtin("ImportError")) != true ||
              !python_.is_guarded("ImportError", true));
    });
    flow_.is_alive = was_alive || flying.empty();
    module.is_open = module.is_open || (!was_alive && flying.empty());
    std::ranges::move(flying, std::back_inserter(flow_.raised));
    if (!flow_.is_alive) {
      return;
    }
  }
  module.is_open = module.is_open || budget_.is_spent() || module.unit->origin == Unit::Origin::model;
  if (origin == Unit::Origin::standard_library) {
    python_.links().add_unread_file(module, source.path);
  }
}

void Importer::run_text(const Source& source, Namespace& globals, Namespace& locals) {
  const Node* block = source.tree ? source.tree->module() : nullptr;
  locals.is_open = locals.is_open || block == nullptr;
  Frame frame{python_.new_unit(source, Unit::Origin::package, globals), &locals, flow_.frame};
  const Scoped current(flow_.frame, &frame);
  python_.execute(block);
}

void Importer::load_file(Namespace& module, const FoundModule& found) {
  if (lists_modules_ && !found.file.empty()) {
    host_.note_module(found.file, flow_.open_branches == 0 && !is_optional_);
  }
  const bool is_standard = modules_.is_in_standard_library(found.file);
  if (found.kind == FoundModule::Kind::extension) {
    load_extension(module, found.file);
  } else if (found.kind == FoundModule::Kind::source) {
    run_unit(module, modules_.source(found.file),
             is_standard ? Unit::Origin::standard_library : Unit::Origin::package);
  } else if (found.kind == FoundModule::Kind::opaque) {
    module.is_open = true;
    if (!is_standard && found.file.ends_with(".pyc")) {
      give_up_on_module(gaps::Reason::no_source, found.file, {});
    } else if (!is_standard) {
      host_.give_up({gaps::Reason::unrecorded_source});
    }
  }
}

Namespace* Importer::new_module(const std::string& name, const FoundModule& found) {
  Namespace* module = python_.space(Kind::module, python_.keep(name));
  module->names.set("__name__", python_.text(name));
  module->names.set("__package__", python_.text(found.folders.empty() ? parent_of(name) : name));
  module->names.set("__file__", found.file.empty() ? python_.none() : python_.text(found.file));
  Namespace* spec = python_.space(Kind::locals);
  spec->is_open = true;
  spec->names.set("name", *module->names.find("__name__"));
  spec->names.set("parent", *module->names.find("__package__"));
  // That of a script is None.
  module->names.set("__spec__", found.file.empty() ? nullptr : spec);
  if (!found.folders.empty()) {
    module->names.set("__path__", python_.texts(found.folders));
  }
  return module;
}

/// Packages bring their own copies of packaging.version, under any name.
const Source* Importer::model_for(const Namespace& module) {
  const bool is_version_module =
      is(module.names.find("Version") != nullptr ? *module.names.find("Version") : nullptr, Kind::class_) &&
      module.names.find("InvalidVersion") != nullptr &&
      as<Namespace>(*module.names.find("Version"))->outer == &module;
  return model_of(is_version_module ? "packaging.version" : module.name);
}

Value Importer::load(const std::string& name, const FoundModule& found) {
  Namespace* module = new_module(name, found);
  imported_->names.set(module->name, module);
  budget_.note_progress();
  if (!contains(name, ".")) {
    const Answer answer = host_.begin_package(name, flow_.site());
    python_.raise_for(answer, "ImportError", answer.text);
  }
  if (flow_.is_alive) {
    load_file(*module, found);
  }
  if (flow_.is_alive && !contains(name, ".")) {
    const Answer answer = host_.end_package(name, flow_.site());
    python_.raise_for(answer, "ImportError", answer.text);
  }
  if (const Source* model = flow_.is_alive ? model_for(*module) : nullptr) {
    run_unit(*module, *model, Unit::Origin::model);
  }
  // The module's steps are not idle ones of the statement that imports it.
  budget_.note_progress();
  if (!flow_.is_alive) {
    imported_->names.set(module->name, std::nullopt);
    return nullptr;
  }
  // A module may have put something else in its place.
  const Value* current = imported_->names.find(name);
  return current != nullptr ? *current : module;
}

std::optional<Value> Importer::import_model(const std::string& name) {
  if (const Value* known = imported_->names.find(name)) {
    return *known;
  }
  const Source* model = is_standard_module(top_of(name)) ? model_of(name) : nullptr;
  if (model == nullptr) {
    return std::nullopt;
  }
  const Scoped alive(flow_.is_alive, true);
  Value parent = contains(name, ".") ? import_model(parent_of(name)).value_or(nullptr) : nullptr;
  const std::optional<FoundModule> real = find_module(
      name, contains(name, ".") ? python_.find_attribute(parent, "__path__").value_or(nullptr) : nullptr);
  if (const Value* known = imported_->names.find(name)) {
    return *known;
  }
  Namespace* module = new_module(name, real.value_or(FoundModule()));
  imported_->names.set(module->name, module);
  untraced_.insert(name);
  run_unit(*module, *model, Unit::Origin::model);
  if (Namespace* package = as<Namespace>(parent)) {
    package->names.set(python_.keep(leaf_of(name)), module);
  }
  return module;
}

std::vector<std::string> Importer::folders_in(Value path) {
  std::vector<std::string> folders;
  const Sequence* items = python_.items_of(path);
  for (Value item : items->items) {
    if (const std::optional<std::string_view> folder = text_of(item)) {
      folders.emplace_back(*folder);
    }
  }
  budget_.spend(folders.size());
  is_search_open_ = !items->is_exact() || folders.size() < items->items.size();
  return folders;
}

std::optional<FoundModule> Importer::find_module(const std::string& name, Value parent_path) {
  const Environment& environment = modules_.environment();
  if (const auto editable = environment.editable_modules.find(name);
      editable != environment.editable_modules.end()) {
    const auto& [file, folders] = editable->second;
    return FoundModule{file.empty()            ? FoundModule::Kind::namespace_package
                       : file.ends_with(".so") ? FoundModule::Kind::extension
                                               : FoundModule::Kind::source,
                       file, folders};
  }
  const Value* search_path = sys_ != nullptr ? sys_->names.find("path") : nullptr;
  return modules_.find(contains(name, ".")      ? folders_in(parent_path)
                       : search_path != nullptr ? folders_in(*search_path)
                                                : environment.search_path,
                       leaf_of(name));
}

std::optional<Value> Importer::ask_finders(const std::string& name, Value parent_path) {
  const Sequence* finders = python_.items_of(python_.attribute(sys_, "meta_path"));
  is_finder_unknown_ = false;
  may_be_supplied_ = false;
  for (Value finder : Values(finders->items.begin(), finders->items.end())) {
    if (finder == nullptr || finder == python_.something()) {
      is_search_open_ = is_search_open_ || finder == nullptr;
      continue;
    }
    const Scoped asking(is_asking_finders_, true);
    // A call that is not followed makes a list that it is given unknown.
    Value folders =
        parent_path != nullptr ? python_.call(python_.builtin("list"), {{parent_path}}) : python_.none();
    Value spec = python_.call(python_.find_attribute(finder, "find_spec").value_or(nullptr),
                              {{python_.text(name), folders, python_.none()}});
    if (!flow_.is_alive) {
      return nullptr;
    }
    is_search_open_ = is_search_open_ || spec == nullptr;
    may_be_supplied_ = may_be_supplied_ || (spec == nullptr && has(start_up_finders_, finder));
    const Namespace* type = is(finder, Kind::instance) ? as<Namespace>(finder)->outer : as<Namespace>(finder);
    is_finder_unknown_ = is_finder_unknown_ || (spec == nullptr && type != nullptr && type->unit != nullptr &&
                                                top_of(type->unit->globals->name) == top_of(name));
    if (spec != nullptr && spec != python_.none()) {
      const std::optional<std::string> file =
          python_.path_of(python_.find_attribute(spec, "origin").value_or(nullptr));
      if (!file || (!file->ends_with(".so") && !file->ends_with(".py"))) {
        return nullptr;
      }
      const bool is_package = fs::name_of(*file).starts_with("__init__.");
      return load(name,
                  {file->ends_with(".so") ? FoundModule::Kind::extension : FoundModule::Kind::source, *file,
                   is_package ? std::vector{std::string(fs::parent_of(*file))} : std::vector<std::string>()});
    }
  }
  return std::nullopt;
}

std::optional<Value> Importer::try_import(const std::string& name) {
  const auto nested = budget_.nest(4);
  if (name.empty() || name.size() > kMaxModuleNameSize || !python_.take_step()) {
    return nullptr;
  }
  const bool for_model = flow_.frame->unit->origin == Unit::Origin::model && flow_.frame->function == nullptr;
  const std::optional<Value> parent =
      !contains(name, ".") || for_model ? python_.none() : try_import(parent_of(name));
  if (!parent || !flow_.is_alive) {
    return parent;
  }
  if (std::optional<Value> known = import_model(name)) {
    // The real module is followed too, for the extension modules that it imports.
    if (!for_model && untraced_.erase(name) != 0) {
      if (const std::optional<FoundModule> real =
              find_module(name, python_.find_attribute(*parent, "__path__").value_or(nullptr))) {
        Namespace* twin = new_module(name, *real);
        load_file(*twin, *real);
        python_.links().note_real_module(*known, twin);
      }
      if (!flow_.is_alive) {
        untraced_.insert(name);
      }
    }
    return *known == python_.none() ? std::nullopt : known;
  }
  const bool is_standard = is_standard_module(top_of(name));
  Value path =
      *parent == python_.none() ? nullptr : python_.find_attribute(*parent, "__path__").value_or(nullptr);
  // Cython's own module is no dependency of what it has compiled.
  const bool is_compiled_away = top_of(name) == "cython" && compiled_.contains(flow_.frame->unit->globals);
  if (for_model || is_compiled_away || (*parent != python_.none() && path == nullptr)) {
    return python_.something();
  }
  // A module that is built into the interpreter wins over any file of its name.
  if (is_standard && !contains(name, ".") && is_built_in(name) &&
      !modules_.find(modules_.environment().standard_folders, name)) {
    return python_.something();
  }
  std::optional<Value> module;
  if (const std::optional<FoundModule> found = find_module(name, path)) {
    std::size_t& attempts = failed_imports_[name];
    if (attempts >= kMaxAttempts) {
      const Raised& last = last_failures_[name];
      flow_.raise(last.exception, last.causes);
      return nullptr;
    }
    module = load(name, *found);
    if (!flow_.is_alive && !flow_.raised.empty()) {
      ++failed_imports_[name];
      last_failures_[name] = flow_.raised.back();
    }
  } else if (is_standard && !contains(name, ".") && modules_.environment().standard_folders.empty()) {
    return python_.something();
  } else if (!is_asking_finders_) {
    module = ask_finders(name, path);
  }
  if (const std::string archive = module || is_standard || contains(name, ".") ? "" : archive_on_path();
      !archive.empty()) {
    give_up_on_module(gaps::Reason::zipped_module, archive, {});
    return nullptr;
  }
  if (Namespace* package = as<Namespace>(*parent); package != nullptr && module && flow_.is_alive) {
    package->names.set(python_.keep(leaf_of(name)), module);
  }
  return module;
}

Value Importer::report_missing(const std::string& name, bool is_optional) {
  const bool was_search_open = is_search_open_;
  std::string missing = name;
  for (; contains(missing, ".") && imported_->names.find(parent_of(missing)) == nullptr;
       missing = parent_of(missing)) {
  }
  const Value* parent = imported_->names.find(parent_of(missing));
  Value path = parent != nullptr ? python_.find_attribute(*parent, "__path__").value_or(nullptr)
                                 : python_.attribute(sys_, "path");
  const std::string file = modules_.lost_file(folders_in(path), leaf_of(missing));
  const std::string message = "No module named '" + missing + "'";
  const auto raise_it = [&](std::vector<FailureId> causes) {
    Value exception = python_.new_exception("ModuleNotFoundError", message);
    python_.set_attribute(exception, "name", python_.text(missing));
    flow_.raise(exception, std::move(causes));
  };
  // A package may make submodules that are no files, and a finder that is not known may have any module.
  const bool is_sure = !was_search_open && parent == nullptr && !imported_->is_open;
  const bool is_users = flow_.current_package() == "__main__" && !is_optional && !was_search_open &&
                        flow_.open_branches == 0 &&
                        (parent == nullptr || flow_.frame->unit->source == nullptr);
  if ((!file.empty() && !is_finder_unknown_) ||
      (is_users && !python_.is_guarded("ModuleNotFoundError", true))) {
    const FailureId failure = host_.miss_module(missing, file, flow_.site());
    python_.blame().remember_failure(failure, true);
    raise_it({failure});
  } else if (!is_optional && parent == nullptr && !flow_.handling.empty() &&
             python_.links().has_load_among(flow_.handling.back().causes) && !has_unknown_path()) {
    // What the code falls back to is not there.
    raise_it(flow_.handling.back().causes);
  } else if (const std::optional<FailureId> lack =
                 is_optional ? std::nullopt : python_.links().blame_missing_module(missing)) {
    raise_it({*lack});
  } else if (!is_optional && python_.is_guarded("ModuleNotFoundError", parent == nullptr)) {
    flow_.branch_on(
        was_search_open && parent == nullptr && flow_.frame->unit->origin == Unit::Origin::package &&
                has_unknown_path()
            ? std::nullopt
            : Truth(true),
        [&] { raise_it({}); }, [] {});
  } else if (!is_optional && is_sure && flow_.open_branches == 0 &&
             flow_.frame->unit->origin == Unit::Origin::package) {
    python_.give_up(gaps::Reason::module_not_installed, missing);
  }
  return nullptr;
}

bool Importer::may_have_missed(const std::string& name) {
  return is_search_open_ || (!contains(name, ".") && is_standard_module(name) &&
                             (is_built_in(name) || modules_.environment().standard_folders.empty()));
}

std::string Importer::archive_on_path() {
  for (Value entry : python_.items_of(python_.attribute(sys_, "path"))->items) {
    if (std::string path(text_of(entry).value_or("")); !path.empty() && modules_.is_unread_archive(path)) {
      return path;
    }
  }
  return {};
}

bool Importer::has_unknown_path() {
  const Sequence* path = python_.items_of(python_.attribute(sys_, "path"));
  return has(Values(path->items.begin(), path->items.end()), nullptr);
}

Value Importer::import_module(const std::string& name) {
  const std::optional<Value> module = try_import(name);
  return module ? *module : report_missing(name, false);
}

std::string Importer::absolute_name(std::string_view module) const {
  return absolute_name_in(*flow_.frame->unit->globals, module);
}

std::string absolute_name_in(const Namespace& globals, std::string_view module) {
  const std::size_t level = std::min(module.find_first_not_of('.'), module.size());
  if (level == 0) {
    return std::string(module);
  }
  const Value* package = globals.names.find("__package__");
  std::string name(text_of(package != nullptr ? *package : nullptr).value_or(""));
  for (std::size_t up = 1; up < level && !name.empty(); ++up) {
    name = parent_of(name);
  }
  return name.empty() || level == module.size() ? name : name + "." + std::string(module.substr(level));
}

void Importer::execute_import(const Node& statement) {
  for (const Node* alias : statement.children) {
    Value module = import_module(std::string(alias->text));
    if (!flow_.is_alive) {
      return;
    }
    if (const Node* name = ast::Alias(*alias).as_name) {
      python_.bind_name(name->text, module);
    } else {
      python_.bind_name(top_of(alias->text),
                        contains(alias->text, ".")
                            ? try_import(std::string(top_of(alias->text))).value_or(nullptr)
                            : module);
    }
  }
}

void Importer::import_all(Value module) {
  const Namespace* source = is(module, Kind::module) ? as<Namespace>(module) : nullptr;
  if (source == nullptr || source == flow_.frame->locals) {
    flow_.frame->locals->is_open = true;
    return;
  }
  Namespace& importer = *flow_.frame->locals;
  importer.is_partly_read = importer.is_partly_read || source->may_have_more();
  const Value* listed = source->names.find("__all__");
  const Sequence* all = listed != nullptr ? as<Sequence>(*listed) : nullptr;
  bool is_complete = all != nullptr && all->is_exact();
  for (std::size_t i = 0; all != nullptr && i < all->sure.value_or(all->items.size()) && flow_.is_alive;
       ++i) {
    const std::optional<std::string_view> name = text_of(all->items[i]);
    is_complete = is_complete && name;
    if (name) {
      const Value* bound = source->names.find(*name);
      const std::optional<Value> value =
          bound != nullptr ? std::optional(*bound)
          : source->names.find("__path__") != nullptr
              ? try_import(std::string(source->name) + "." + std::string(*name))
              : std::nullopt;
      python_.bind_name(*name, value.value_or(nullptr));
    }
    budget_.spend(1);
  }
  python_.links().add_name_source(importer, is_complete ? importer.listed_sources : importer.name_sources,
                                  module);
  if (is_complete || !flow_.is_alive) {
    return;
  }
  importer.is_partly_read = importer.is_partly_read || listed != nullptr;
  for (const Bindings::Entry& entry : source->names.entries()) {
    // A list of names that is not known may leave this one out, and so must not override another.
    if (entry.is_bound && !entry.name.starts_with('_') &&
        (listed == nullptr || flow_.frame->locals->names.find(entry.name) == nullptr)) {
      python_.bind_name(entry.name, entry.value);
    }
  }
  budget_.spend(source->names.entries().size());
}

/// Hundreds of modules take the same names from a package that has them from its native code.
std::optional<Value> Importer::import_if_submodule(Namespace& package, const std::string& name) {
  if (package.may_have_more() && no_submodules_.contains(name) && imported_->names.find(name) == nullptr) {
    return std::nullopt;
  }
  const std::optional<Value> module = try_import(name);
  if (!module) {
    report_missing(name, true);
  }
  if (!module && flow_.is_alive) {
    no_submodules_.insert(name);
  }
  return module;
}

void Importer::execute_import_from(const Node& statement) {
  const std::string name = absolute_name(statement.text);
  Value module = import_module(name);
  for (const Node* alias : statement.children) {
    if (!flow_.is_alive) {
      return;
    }
    if (alias->text == "*") {
      import_all(module);
      continue;
    }
    Namespace* owner = as<Namespace>(module);
    if (owner != nullptr) {
      python_.links().note_name_read(*owner, alias->text);
    }
    const Value* bound = owner != nullptr ? owner->names.find(alias->text) : nullptr;
    std::optional<Value> value = bound != nullptr ? std::optional(*bound) : std::nullopt;
    // Python asks a package's hook before it looks for a submodule, and the hook may prepare that import.
    if (!value && owner != nullptr && python_.hook_of(*owner) != nullptr &&
        python_.links().has_submodule(*owner, alias->text)) {
      Value given = python_.try_attribute(module, alias->text).value_or(nullptr);
      value = given != nullptr || !flow_.is_alive ? std::optional(given) : std::nullopt;
    }
    const std::string submodule = value ? "" : name + "." + std::string(alias->text);
    if (!value && owner != nullptr &&
        (owner->names.find("__path__") != nullptr || model_of(submodule) != nullptr)) {
      value = import_if_submodule(*owner, submodule);
    }
    if (!value && python_.links().raise_if_lacking(module, alias->text, true)) {
      return;
    }
    value = value ? value : python_.find_attribute(module, alias->text);
    if (!value && flow_.is_alive) {
      python_.fail_after_load("ImportError",
                              "cannot import name '" + std::string(alias->text) + "' from '" + name + "'");
    }
    if (flow_.is_alive) {
      python_.bind_name(ast::Alias(*alias).bound_name(), value.value_or(nullptr));
    }
  }
}

}  // namespace elfcheck::python
