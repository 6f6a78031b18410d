#include "python/evaluate/interpreter.hpp"

#include <algorithm>

#include "fs/path.hpp"
#include "python/evaluate/models.hpp"

namespace elfcheck::python {

Interpreter::Interpreter(const Modules& modules, Host& host, std::string only_package)
    : modules_(modules),
      host_(host),
      only_package_(std::move(only_package)),
      imported_(space(Kind::locals)) {}

void Interpreter::start_up() {
  const Scoped optional(is_optional_, true);
  imported_->names.set("_target", space(Kind::module, "_target"));
  builtins_ = as<Namespace>(import_model("builtins").value_or(nullptr));
  for (const std::string_view name : split(text_of(builtin("_OTHERS")).value_or(""), " ")) {
    builtins_->names.set(name, something());
  }
  sys_ = as<Namespace>(import_model("sys").value_or(nullptr));
  // Python has these before any import of ours, and they need no extension module.
  for (const char* name : {"os", "site"}) {
    import_model(name);
    untraced_.erase(name);
  }
  for (const StartUpCode& line :
       only_package_.empty() ? modules_.environment().start_up_code : std::vector<StartUpCode>()) {
    Namespace* scope = new_module("site", {});
    scope->names.set("sitedir", text(fs::parent_of(line.file)));
    run_unit(*scope, modules_.source_of_line(line), Unit::Origin::package);
    // site prints such a failure and goes on.
    raised_.clear();
    is_alive_ = true;
  }
  for (const char* name : {"sitecustomize", "usercustomize"}) {
    // A distribution's own only reports crashes.
    if (const std::optional<FoundModule> found =
            only_package_.empty() ? find_module(name, nullptr) : std::nullopt;
        found && found->kind == FoundModule::Kind::source && !modules_.is_in_standard_library(found->file)) {
      try_import(name);
      raised_.clear();
      is_alive_ = true;
    }
  }
  const Sequence* finders = items_of(attribute(sys_, "meta_path"));
  start_up_finders_.assign(finders->items.begin(), finders->items.end());
}

ImportResult Interpreter::run_at_top(const Code& code) {
  const Unit unit{nullptr, Unit::Origin::package, new_module("__main__", {})};
  Frame frame{&unit, unit.globals};
  const Scoped current(frame_, &frame);
  is_alive_ = true;
  if (!std::exchange(has_started_, true)) {
    start_up();
  }
  imported_->names.set("__main__", unit.globals);
  busy_at_ = steps_;
  code();
  const bool is_dead = !std::exchange(is_alive_, true);
  ImportResult result;
  for (const Raised& each : take_raised(0)) {
    busy_at_ = steps_;
    if (!each.causes.empty()) {
      result.exceptions.push_back({each.causes, describe_exception(each.exception)});
    }
  }
  raised_.clear();
  result.fails = is_dead && !result.exceptions.empty();
  return result;
}

ImportResult Interpreter::import(const std::string& module) {
  return run_at_top([&] { import_module(module); });
}

ImportResult Interpreter::import_if_there(const std::string& module) {
  const Scoped optional(is_optional_, true);
  return run_at_top([&] { try_import(module); });
}

ImportResult Interpreter::run_script(const std::string& path) {
  return run_at_top([&] {
    if (!host_.variable("PYTHONSAFEPATH")) {
      insert(*items_of(attribute(sys_, "path")), 0, text(fs::parent_of(host_.view().real_path(path))));
    }
    set_item(attribute(sys_, "argv"), integer(0), text(path));
    frame_->locals->names.set("__file__", text(path));
    run_unit(*frame_->locals, modules_.source(path), Unit::Origin::package);
  });
}

ImportResult Interpreter::run_main_module(const std::string& module) {
  return run_at_top([&] {
    if (!host_.variable("PYTHONSAFEPATH")) {
      insert(*items_of(attribute(sys_, "path")), 0, text(host_.view().working_directory()));
    }
    const std::string parent = module.substr(0, contains(module, ".") ? module.rfind('.') : 0);
    std::string name = module;
    std::optional<FoundModule> found =
        find_module(name, parent.empty() ? nullptr : attribute(import_module(parent), "__path__"));
    if (found && !found->folders.empty() && is_alive_) {
      name += ".__main__";
      found = find_module(name, attribute(import_module(module), "__path__"));
    }
    if (is_alive_ && found) {
      Namespace* main = new_module(name, *found);
      main->names.set("__name__", text("__main__"));
      load_file(*main, *found);
    } else if (is_alive_) {
      import_module(name);
    }
  });
}

}  // namespace elfcheck::python
