#include "python/evaluate/interpreter.hpp"

#include <algorithm>

#include "fs/path.hpp"
#include "python/evaluate/models.hpp"

namespace elfcheck::python {

Interpreter::Interpreter(const Modules& modules, Host& host)
    : modules_(modules),
      host_(host),
      flow_(*this),
      importer_(*this),
      blame_(*this),
      links_(*this),
      filter_(*this) {}

void Interpreter::give_up(gaps::Reason reason, std::string detail) {
  Site where = flow_.site();
  const bool ends_evaluation = reason == gaps::Reason::step_limit || reason == gaps::Reason::nesting_limit;
  host_.give_up({reason, std::move(where.file), where.line, std::move(detail), ends_evaluation});
}

void Interpreter::give_up_on(Value unknown, gaps::Reason reason) {
  Site where = flow_.site();
  host_.give_up({.reason = reason,
                 .file = std::move(where.file),
                 .line = where.line,
                 .origin = origin_of(reason_of(unknown))});
}

Value Interpreter::unknown(gaps::Cause cause) {
  const Frame* user = flow_.package_frame();
  const Source* source = user != nullptr ? user->unit->source : nullptr;
  const std::uint32_t line = user != nullptr ? user->line : 0;
  if (last_unknown_ == nullptr || last_unknown_->cause != cause || last_unknown_->source != source ||
      last_unknown_->line != line) {
    last_unknown_ = make<Unknown>(Kind::unknown, cause, source, line);
  }
  return last_unknown_;
}

bool Interpreter::take_step() {
  if (budget_.take_step()) {
    return flow_.is_alive;
  }
  if (const std::optional<gaps::Reason> limit = budget_.newly_reached_limit()) {
    give_up(*limit);
  }
  return false;
}

ImportResult Interpreter::run_at_top(const Code& code) {
  const Unit unit{nullptr, Unit::Origin::package, importer_.new_module("__main__", {})};
  Frame frame{&unit, unit.globals};
  const Scoped current(flow_.frame, &frame);
  flow_.is_alive = true;
  if (!std::exchange(has_started_, true)) {
    importer_.start_up();
  }
  importer_.imported().names.set("__main__", unit.globals);
  budget_.restart_idle();
  code();
  const bool is_dead = !std::exchange(flow_.is_alive, true);
  ImportResult result;
  for (const Raised& each : flow_.take_raised(0)) {
    budget_.restart_idle();
    if (!each.causes.empty()) {
      result.exceptions.push_back({each.causes, describe_exception(each.exception)});
    }
  }
  flow_.raised.clear();
  result.fails = is_dead && !result.exceptions.empty();
  return result;
}

ImportResult Interpreter::import(const std::string& module) {
  return run_at_top([&] { importer_.import_module(module); });
}

ImportResult Interpreter::import_if_there(const std::string& module) {
  const auto optional = importer_.as_optional();
  return run_at_top([&] { importer_.try_import(module); });
}

ImportResult Interpreter::run_script(const std::string& path) {
  return run_at_top([&] {
    if (!host_.variable("PYTHONSAFEPATH")) {
      flow_.insert(*items_of(attribute(importer_.sys(), "path")), 0,
                   text(fs::parent_of(host_.look(Look::real_path, path)[0])));
    }
    set_item(attribute(importer_.sys(), "argv"), integer(0), text(path));
    flow_.frame->locals->names.set("__file__", text(path));
    importer_.run_unit(*flow_.frame->locals, modules_.source(path), Unit::Origin::package);
  });
}

ImportResult Interpreter::run_main_module(const std::string& module) {
  return run_at_top([&] {
    if (!host_.variable("PYTHONSAFEPATH")) {
      flow_.insert(*items_of(attribute(importer_.sys(), "path")), 0,
                   text(host_.look(Look::working_directory, "")[0]));
    }
    const std::string parent = module.substr(0, contains(module, ".") ? module.rfind('.') : 0);
    std::string name = module;
    std::optional<FoundModule> found = importer_.find_module(
        name, parent.empty() ? nullptr : attribute(importer_.import_module(parent), "__path__"));
    if (found && !found->folders.empty() && flow_.is_alive) {
      name += ".__main__";
      found = importer_.find_module(name, attribute(importer_.import_module(module), "__path__"));
    }
    if (flow_.is_alive && found) {
      Namespace* main = importer_.new_module(name, *found);
      main->names.set("__name__", text("__main__"));
      importer_.load_file(*main, *found);
    } else if (flow_.is_alive) {
      importer_.import_module(name);
    }
  });
}

}  // namespace elfcheck::python
