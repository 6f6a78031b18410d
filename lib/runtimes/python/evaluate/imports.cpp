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

std::string_view Interpreter::current_package() const {
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->locals == frame->unit->globals && frame->unit->origin == Unit::Origin::package) {
      return top_of(frame->locals->name);
    }
  }
  return {};
}

Namespace* Interpreter::current_globals() const {
  const Frame* frame = frame_;
  for (; frame->caller != nullptr && frame->unit->origin == Unit::Origin::model; frame = frame->caller) {
  }
  return frame->unit->globals;
}

/// A scenario is cut short only by a module that it is sure to import.
void Interpreter::give_up_on_module(gaps::Reason reason, const std::string& file,
                                    const std::string& problem) {
  host_.give_up(
      {.reason = reason, .file = file, .detail = problem, .cuts_short = doubts_ == 0 && !is_optional_});
}

void Interpreter::run_unit(Namespace& module, const Source& source, Unit::Origin origin) {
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
  if (source.mentions_loading && !only_package_.empty()) {
    has_seen_loading_code_ = true;
    steps_ = kMaxSteps;
  }
  const Unit* unit = new (memory_.allocate(sizeof(Unit), alignof(Unit))) Unit{&source, origin, &module};
  // A model that is run after a package's own source only adds to it.
  module.unit = module.unit == nullptr ? unit : module.unit;
  Frame frame{unit, &module, frame_};
  const Scoped current(frame_, &frame);
  // What a module does, it does for good, whatever the doubts about the import that set it off.
  const Scoped<std::vector<Write>*> journal(journal_, nullptr);
  const Scoped<Moment> doubt(doubt_since_, 0);
  const Scoped began(module_began_, ++now_);
  const Scoped guards(own_guards_, guards_.size());
  const Scoped<std::vector<Raised>> handling(handling_, {});
  const Scoped busy(busy_at_, steps_);
  for (const Node* statement : block->children) {
    const std::size_t mark = raised_.size();
    busy_at_ = steps_;
    execute(statement);
    if (raised_.size() == mark && is_alive_) {
      continue;
    }
    const bool was_alive = std::exchange(is_alive_, true);
    std::vector<Raised> flying = take_raised(mark);
    std::erase_if(flying, [&](const Raised& each) {
      return each.causes.empty() &&
             (was_alive || is_subclass(type_of(each.exception), builtin("ImportError")) != true ||
              !is_guarded("ImportError", true));
    });
    is_alive_ = was_alive || flying.empty();
    module.is_open = module.is_open || (!was_alive && flying.empty());
    std::ranges::move(flying, std::back_inserter(raised_));
    if (!is_alive_) {
      return;
    }
  }
  module.is_open = module.is_open || steps_ > kMaxSteps || module.unit->origin == Unit::Origin::model ||
                   !only_package_.empty();
  if (origin == Unit::Origin::standard_library) {
    add_unread_file(module, source.path);
  }
}

void Interpreter::run_text(const Source& source, Namespace& globals, Namespace& locals) {
  const Node* block = source.tree ? source.tree->module() : nullptr;
  locals.is_open = locals.is_open || block == nullptr;
  Frame frame{new (memory_.allocate(sizeof(Unit), alignof(Unit)))
                  Unit{&source, Unit::Origin::package, &globals},
              &locals, frame_};
  const Scoped current(frame_, &frame);
  execute(block);
}

void Interpreter::load_file(Namespace& module, const FoundModule& found) {
  const bool is_standard = modules_.is_in_standard_library(found.file);
  if (found.kind == FoundModule::Kind::extension) {
    load_extension(module, found.file);
  } else if (found.kind == FoundModule::Kind::source) {
    run_unit(
        module,
        only_package_.empty() || is_standard ? modules_.source(found.file) : modules_.outline(found.file),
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

Namespace* Interpreter::new_module(const std::string& name, const FoundModule& found) {
  Namespace* module = space(Kind::module, keep(name));
  module->names.set("__name__", text(name));
  module->names.set("__package__", text(found.folders.empty() ? parent_of(name) : name));
  module->names.set("__file__", found.file.empty() ? none() : text(found.file));
  module->names.set("__spec__", nullptr);
  if (!found.folders.empty()) {
    module->names.set("__path__", texts(found.folders));
  }
  return module;
}

/// Packages bring their own copies of packaging.version, under any name.
const Source* Interpreter::model_for(const Namespace& module) {
  const bool is_version_module =
      is(module.names.find("Version") != nullptr ? *module.names.find("Version") : nullptr, Kind::class_) &&
      module.names.find("InvalidVersion") != nullptr &&
      as<Namespace>(*module.names.find("Version"))->outer == &module;
  return model_of(is_version_module ? "packaging.version" : module.name);
}

Value Interpreter::load(const std::string& name, const FoundModule& found) {
  Namespace* module = new_module(name, found);
  imported_->names.set(module->name, module);
  note_success();
  if (!contains(name, ".") && only_package_.empty()) {
    const Answer answer = host_.begin_package(name, site());
    raise_for(answer, "ImportError", answer.text);
  }
  if (is_alive_) {
    load_file(*module, found);
  }
  if (is_alive_ && !contains(name, ".") && only_package_.empty()) {
    const Answer answer = host_.end_package(name, site());
    raise_for(answer, "ImportError", answer.text);
  }
  if (const Source* model = is_alive_ ? model_for(*module) : nullptr) {
    run_unit(*module, *model, Unit::Origin::model);
  }
  // The module's steps are not idle ones of the statement that imports it.
  note_success();
  if (!is_alive_) {
    imported_->names.set(module->name, std::nullopt);
    return nullptr;
  }
  // A module may have put something else in its place.
  const Value* current = imported_->names.find(name);
  return current != nullptr ? *current : module;
}

std::optional<Value> Interpreter::import_model(const std::string& name) {
  if (const Value* known = imported_->names.find(name)) {
    return *known;
  }
  const Source* model = is_standard_module(top_of(name)) ? model_of(name) : nullptr;
  if (model == nullptr) {
    return std::nullopt;
  }
  const Scoped alive(is_alive_, true);
  Value parent = contains(name, ".") ? import_model(parent_of(name)).value_or(nullptr) : nullptr;
  const std::optional<FoundModule> real =
      find_module(name, contains(name, ".") ? find_attribute(parent, "__path__").value_or(nullptr) : nullptr);
  if (const Value* known = imported_->names.find(name)) {
    return *known;
  }
  Namespace* module = new_module(name, real.value_or(FoundModule()));
  imported_->names.set(module->name, module);
  untraced_.insert(name);
  run_unit(*module, *model, Unit::Origin::model);
  if (Namespace* package = as<Namespace>(parent)) {
    package->names.set(keep(leaf_of(name)), module);
  }
  return module;
}

std::vector<std::string> Interpreter::folders_in(Value path) {
  std::vector<std::string> folders;
  const Sequence* items = items_of(path);
  for (Value item : items->items) {
    if (const std::optional<std::string_view> folder = text_of(item)) {
      folders.emplace_back(*folder);
    }
  }
  spend(folders.size());
  is_search_open_ = !items->is_exact() || folders.size() < items->items.size();
  return folders;
}

std::optional<FoundModule> Interpreter::find_module(const std::string& name, Value parent_path) {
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

std::optional<Value> Interpreter::ask_finders(const std::string& name, Value parent_path) {
  const Sequence* finders = items_of(attribute(sys_, "meta_path"));
  is_finder_unknown_ = false;
  may_be_supplied_ = false;
  for (Value finder : Values(finders->items.begin(), finders->items.end())) {
    if (finder == nullptr || finder == something()) {
      is_search_open_ = is_search_open_ || finder == nullptr;
      continue;
    }
    const Scoped asking(is_asking_finders_, true);
    // A call that is not followed makes a list that it is given unknown.
    Value folders = parent_path != nullptr ? call(builtin("list"), {{parent_path}}) : none();
    Value spec = call(find_attribute(finder, "find_spec").value_or(nullptr), {{text(name), folders, none()}});
    if (!is_alive_) {
      return nullptr;
    }
    is_search_open_ = is_search_open_ || spec == nullptr;
    may_be_supplied_ = may_be_supplied_ || (spec == nullptr && has(start_up_finders_, finder));
    const Namespace* type = is(finder, Kind::instance) ? as<Namespace>(finder)->outer : as<Namespace>(finder);
    is_finder_unknown_ = is_finder_unknown_ || (spec == nullptr && type != nullptr && type->unit != nullptr &&
                                                top_of(type->unit->globals->name) == top_of(name));
    if (spec != nullptr && spec != none()) {
      const std::optional<std::string> file = path_of(find_attribute(spec, "origin").value_or(nullptr));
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

bool Interpreter::is_skimming() const {
  const auto skimmed = is_skimmed_.find(top_of(frame_->unit->globals->name));
  return skimmed != is_skimmed_.end() && skimmed->second && frame_->unit->source != nullptr &&
         !frame_->unit->source->mentions_loading;
}

/// A private top-level module is a part of whichever package uses it.
bool Interpreter::is_beyond_quick_look(std::string_view module) const {
  return !only_package_.empty() && top_of(module) != only_package_ && !module.starts_with('_') &&
         !is_standard_module(top_of(module));
}

std::optional<Value> Interpreter::try_import(const std::string& name) {
  const Scoped depth(depth_, depth_ + 4);
  if (name.empty() || name.size() > kMaxModuleNameSize || !take_step()) {
    return nullptr;
  }
  const bool for_model = frame_->unit->origin == Unit::Origin::model && frame_->function == nullptr;
  const std::optional<Value> parent =
      !contains(name, ".") || for_model ? none() : try_import(parent_of(name));
  if (!parent || !is_alive_) {
    return parent;
  }
  if (std::optional<Value> known = import_model(name)) {
    // The real module is followed too, for the extension modules that it imports.
    if (!for_model && untraced_.erase(name) != 0) {
      if (const std::optional<FoundModule> real =
              find_module(name, find_attribute(*parent, "__path__").value_or(nullptr))) {
        Namespace* twin = new_module(name, *real);
        load_file(*twin, *real);
        real_modules_[*known] = twin;
      }
      if (!is_alive_) {
        untraced_.insert(name);
      }
    }
    return *known == none() ? std::nullopt : known;
  }
  const bool is_standard = is_standard_module(top_of(name));
  Value path = *parent == none() ? nullptr : find_attribute(*parent, "__path__").value_or(nullptr);
  if (is_skimming()) {
    host_.give_up({.reason = gaps::Reason::rest_of_framework,
                   .detail = std::string(top_of(frame_->unit->globals->name))});
    return nullptr;
  }
  // Cython's own module is no dependency of what it has compiled.
  const bool is_compiled_away = top_of(name) == "cython" && compiled_.contains(frame_->unit->globals);
  if (for_model || is_compiled_away || (*parent != none() && path == nullptr) || is_beyond_quick_look(name)) {
    return something();
  }
  std::optional<Value> module;
  if (const std::optional<FoundModule> found = find_module(name, path)) {
    std::size_t& attempts = failed_imports_[name];
    if (attempts >= kMaxAttempts) {
      const Raised& last = last_failures_[name];
      raise(last.exception, last.causes);
      return nullptr;
    }
    module = load(name, *found);
    if (!is_alive_ && !raised_.empty()) {
      ++failed_imports_[name];
      last_failures_[name] = raised_.back();
    }
  } else if (is_standard && !contains(name, ".") &&
             (modules_.environment().standard_folders.empty() || is_built_in(name))) {
    return something();
  } else if (!is_asking_finders_) {
    module = ask_finders(name, path);
  }
  if (const std::string archive = module || is_standard || contains(name, ".") ? "" : archive_on_path();
      !archive.empty()) {
    give_up_on_module(gaps::Reason::zipped_module, archive, {});
    return nullptr;
  }
  if (Namespace* package = as<Namespace>(*parent); package != nullptr && module && is_alive_) {
    package->names.set(keep(leaf_of(name)), module);
  }
  return module;
}

Value Interpreter::report_missing(const std::string& name, bool is_optional) {
  const bool was_search_open = is_search_open_;
  std::string missing = name;
  for (; contains(missing, ".") && imported_->names.find(parent_of(missing)) == nullptr;
       missing = parent_of(missing)) {
  }
  const Value* parent = imported_->names.find(parent_of(missing));
  Value path =
      parent != nullptr ? find_attribute(*parent, "__path__").value_or(nullptr) : attribute(sys_, "path");
  const std::string file = modules_.lost_file(folders_in(path), leaf_of(missing));
  const std::string message = "No module named '" + missing + "'";
  const auto raise_it = [&](std::vector<FailureId> causes) {
    Value exception = new_exception("ModuleNotFoundError", message);
    set_attribute(exception, "name", text(missing));
    raise(exception, std::move(causes));
  };
  // A package may make submodules that are no files, and a finder that is not known may have any module.
  const bool is_sure = !was_search_open && parent == nullptr && !imported_->is_open;
  const bool is_users = current_package() == "__main__" && !is_optional && !was_search_open && doubts_ == 0 &&
                        (parent == nullptr || frame_->unit->source == nullptr);
  if ((!file.empty() && !is_finder_unknown_) || (is_users && !is_guarded("ModuleNotFoundError", true))) {
    const FailureId failure = host_.miss_module(missing, file, site());
    remember_failure(failure, true);
    raise_it({failure});
  } else if (!is_optional && parent == nullptr && !handling_.empty() &&
             has_load_among(handling_.back().causes) && !has_unknown_path()) {
    // What the code falls back to is not there.
    raise_it(handling_.back().causes);
  } else if (const std::optional<FailureId> lack =
                 is_optional ? std::nullopt : blame_missing_module(missing)) {
    raise_it({*lack});
  } else if (!is_optional && is_guarded("ModuleNotFoundError", parent == nullptr)) {
    branch_on(
        was_search_open && parent == nullptr && frame_->unit->origin == Unit::Origin::package &&
                has_unknown_path()
            ? std::nullopt
            : Truth(true),
        [&] { raise_it({}); }, [] {});
  } else if (!is_optional && is_sure && doubts_ == 0 && frame_->unit->origin == Unit::Origin::package &&
             only_package_.empty()) {
    give_up(gaps::Reason::module_not_installed, missing);
  }
  return nullptr;
}

bool Interpreter::may_have_missed(const std::string& name) {
  return is_search_open_ || (!contains(name, ".") && is_standard_module(name) &&
                             (is_built_in(name) || modules_.environment().standard_folders.empty()));
}

std::string Interpreter::archive_on_path() {
  for (Value entry : items_of(attribute(sys_, "path"))->items) {
    if (std::string path(text_of(entry).value_or("")); !path.empty() && modules_.is_archive(path)) {
      return path;
    }
  }
  return {};
}

bool Interpreter::has_unknown_path() {
  const Sequence* path = items_of(attribute(sys_, "path"));
  return has(Values(path->items.begin(), path->items.end()), nullptr);
}

Value Interpreter::import_module(const std::string& name) {
  const std::optional<Value> module = try_import(name);
  return module ? *module : report_missing(name, false);
}

std::string Interpreter::absolute_name(std::string_view module) {
  const std::size_t level = std::min(module.find_first_not_of('.'), module.size());
  if (level == 0) {
    return std::string(module);
  }
  const Value* package = frame_->unit->globals->names.find("__package__");
  std::string name(text_of(package != nullptr ? *package : nullptr).value_or(""));
  for (std::size_t up = 1; up < level && !name.empty(); ++up) {
    name = parent_of(name);
  }
  return name.empty() || level == module.size() ? name : name + "." + std::string(module.substr(level));
}

void Interpreter::execute_import(const Node& statement) {
  for (const Node* alias : statement.children) {
    Value module = import_module(std::string(alias->text));
    if (!is_alive_) {
      return;
    }
    if (const Node* name = (*alias)[0]) {
      bind_name(name->text, module);
    } else {
      bind_name(top_of(alias->text), contains(alias->text, ".")
                                         ? try_import(std::string(top_of(alias->text))).value_or(nullptr)
                                         : module);
    }
  }
}

void Interpreter::import_all(Value module) {
  const Namespace* source = is(module, Kind::module) ? as<Namespace>(module) : nullptr;
  if (source == nullptr || source == frame_->locals || !only_package_.empty()) {
    frame_->locals->is_open = true;
    return;
  }
  Namespace& importer = *frame_->locals;
  importer.is_partly_read = importer.is_partly_read || source->may_have_more();
  const Value* listed = source->names.find("__all__");
  const Sequence* all = listed != nullptr ? as<Sequence>(*listed) : nullptr;
  bool is_complete = all != nullptr && all->is_exact();
  for (std::size_t i = 0; all != nullptr && i < all->sure.value_or(all->items.size()) && is_alive_; ++i) {
    const std::optional<std::string_view> name = text_of(all->items[i]);
    is_complete = is_complete && name;
    if (name) {
      const Value* bound = source->names.find(*name);
      const std::optional<Value> value =
          bound != nullptr ? std::optional(*bound)
          : source->names.find("__path__") != nullptr
              ? try_import(std::string(source->name) + "." + std::string(*name))
              : std::nullopt;
      bind_name(*name, value.value_or(nullptr));
    }
    spend(1);
  }
  add_name_source(importer, is_complete ? importer.listed_sources : importer.name_sources, module);
  if (is_complete || !is_alive_) {
    return;
  }
  importer.is_partly_read = importer.is_partly_read || listed != nullptr;
  for (const Bindings::Entry& entry : source->names.entries()) {
    // A list of names that is not known may leave this one out, and so must not override another.
    if (entry.is_bound && !entry.name.starts_with('_') &&
        (listed == nullptr || frame_->locals->names.find(entry.name) == nullptr)) {
      bind_name(entry.name, entry.value);
    }
  }
  spend(source->names.entries().size());
}

void Interpreter::execute_import_from(const Node& statement) {
  const std::string name = absolute_name(statement.text);
  Value module = import_module(name);
  for (const Node* alias : statement.children) {
    if (!is_alive_) {
      return;
    }
    if (alias->text == "*") {
      import_all(module);
      continue;
    }
    Namespace* owner = as<Namespace>(module);
    if (owner != nullptr) {
      note_name_read(*owner, alias->text);
    }
    const Value* bound = owner != nullptr ? owner->names.find(alias->text) : nullptr;
    std::optional<Value> value = bound != nullptr ? std::optional(*bound) : std::nullopt;
    // Python asks a package's hook before it looks for a submodule, and the hook may prepare that import.
    if (!value && owner != nullptr && owner->names.find("__getattr__") != nullptr &&
        has_submodule(*owner, alias->text)) {
      Value given = try_attribute(module, alias->text).value_or(nullptr);
      value = given != nullptr || !is_alive_ ? std::optional(given) : std::nullopt;
    }
    const std::string submodule = value ? "" : name + "." + std::string(alias->text);
    if (!value && owner != nullptr &&
        (owner->names.find("__path__") != nullptr || model_of(submodule) != nullptr)) {
      value = try_import(submodule);
      if (!value) {
        report_missing(submodule, true);
      }
    }
    if (!value && raise_if_lacking(module, alias->text, true)) {
      return;
    }
    value = value ? value : find_attribute(module, alias->text);
    if (!value && is_alive_) {
      fail_after_load("ImportError",
                      "cannot import name '" + std::string(alias->text) + "' from '" + name + "'");
    }
    if (is_alive_) {
      bind_name((*alias)[0] != nullptr ? (*alias)[0]->text : alias->text, value.value_or(nullptr));
    }
  }
}

}  // namespace elfcheck::python
