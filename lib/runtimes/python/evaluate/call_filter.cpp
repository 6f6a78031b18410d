#include "python/evaluate/call_filter.hpp"

#include <algorithm>
#include <ranges>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxRecursion = 12;
// Under an unknown condition, nothing would ever end a recursion.
constexpr std::size_t kMaxConditionalRecursion = 3;
constexpr std::size_t kMaxSearchedFunctions = 200;

const Effects& effects_of(const Function& function) {
  return function.unit->source->effects_of(*function.definition);
}

Values all_given(const Arguments& arguments) {
  Values given = arguments.positional;
  std::ranges::copy(arguments.keywords | std::views::values, std::back_inserter(given));
  return given;
}

void forget_listed_names(const Namespace& module) {
  if (const Value* listed = module.names.find("__all__")) {
    forget_contents(*listed);
  }
}

/// What ctypes has opened looks up a symbol for each attribute, which may fail.
bool is_opened_library(Value value) {
  return is(value, Kind::instance) && as<Namespace>(value)->outer->unit->globals->name == "ctypes";
}

}  // namespace

CallFilter::CallFilter(Interpreter& python)
    : python_(python), flow_(python.flow()), budget_(python.budget()) {}

CallFilter::Call::Call(CallFilter& filter, const Function& function)
    : filter_(filter),
      definition_(function.definition),
      steps_(filter.budget_.steps()),
      progress_(filter.budget_.progress()) {
  ++filter_.usage_.at(definition_).active_calls;
}

CallFilter::Call::~Call() {
  Usage& usage = filter_.usage_.find(definition_)->second;
  --usage.active_calls;
  const Budget& budget = filter_.budget_;
  const std::uint64_t idle_steps = budget.progress() == progress_ ? budget.steps() - steps_ : 0;
  usage.is_costly = idle_steps > kMaxCheapSteps;
  usage.is_endless = idle_steps > Budget::kMaxIdleSteps / 2 && budget.is_idle_too_long();
}

/// Runs no hook and no property, so it may miss one.
Value CallFilter::member_of(Value object, std::string_view name) {
  Namespace* space = as<Namespace>(object);
  if (const Value* own = space != nullptr ? space->names.find(name) : nullptr) {
    return *own;
  }
  if (space != nullptr && space->name == "_target") {
    return python_.find_attribute(object, name).value_or(nullptr);
  }
  Namespace* type = is(object, Kind::instance) ? space->outer : is(object, Kind::class_) ? space : nullptr;
  bool is_open = false;
  return type != nullptr ? python_.find_in_class(*type, name, is_open).value_or(nullptr) : nullptr;
}

/// What a dotted name in some code would be if that were run now. Null for a local variable.
Value CallFilter::resolve(std::string_view dotted, const Effects& effects, Namespace& scope) {
  const std::vector<std::string_view> names = split(dotted, ".");
  budget_.spend(names.size());
  Value value = nullptr;
  const auto imported = std::ranges::find(effects.imports, names[0], &Effects::Import::alias);
  Namespace* globals = &scope;
  while (globals->outer != nullptr) {
    globals = globals->outer;
  }
  if (imported != effects.imports.end()) {
    const bool binds_top = imported->name.empty() && imported->alias == top_of(imported->module);
    value =
        member_of(&python_.importer().imported(),
                  binds_top ? std::string(imported->alias) : absolute_name_in(*globals, imported->module));
    value = imported->name.empty() ? value : member_of(value, imported->name);
  } else if (scope.kind == Kind::class_ && (names[0] == "self" || names[0] == "cls")) {
    value = &scope;
  } else {
    for (const Namespace* each = &scope; each != nullptr && value == nullptr; each = each->outer) {
      const Value* bound = each->kind == Kind::class_ ? nullptr : each->names.find(names[0]);
      value = bound != nullptr ? *bound : nullptr;
    }
  }
  for (std::size_t i = 1; i < names.size() && value != nullptr && !is_opened_library(value); ++i) {
    value = member_of(value, names[i]);
  }
  return value;
}

void CallFilter::add_callee(Value callee, Search& search) {
  const auto add_function = [&](Value value) {
    const Method* method = as<Method>(value);
    const Function* function = as<Function>(method != nullptr ? method->function : value);
    if (function != nullptr && search.seen.size() < kMaxSearchedFunctions &&
        search.seen.insert(function).second) {
      search.pending.push_back(function);
    }
  };
  if (const Native* native = as<Native>(callee)) {
    search.reach.reads_release = search.reach.reads_release || native->name == "_target.distribution";
    search.reach.loads =
        search.reach.loads || native->name.ends_with("_open") || native->name == "_target.run_file";
    search.reach.changes_process =
        search.reach.changes_process || native->name.starts_with("_target.import_");
  } else if (is_opened_library(callee)) {
    search.reach.loads = true;
  } else if (is(callee, Kind::class_)) {
    for (const char* name : {"__new__", "__init__", "__post_init__"}) {
      add_function(member_of(callee, name));
    }
  } else if (is(callee, Kind::instance)) {
    add_function(member_of(callee, "__call__"));
  } else if (const Dict* table = as<Dict>(callee)) {
    budget_.spend(table->entries.size() / 16);
    std::ranges::for_each(table->entries | std::views::values, add_function);
  } else {
    add_function(callee);
  }
}

void CallFilter::add_effects(const Effects& effects, const Unit& unit, Namespace& scope, Search& search) {
  Reach& reach = search.reach;
  if (unit.origin == Unit::Origin::package) {
    reach.loads = reach.loads || effects.loads;
    reach.raises = reach.raises || effects.raises;
    reach.reads_release = reach.reads_release || effects.reads_release;
    reach.changes_process = reach.changes_process || effects.changes_process || effects.binds_any_global;
    for (const Effects::Import& each : effects.imports) {
      budget_.spend(1);
      if (Import import{absolute_name_in(*unit.globals, each.module), each.name}; !is_made(import)) {
        reach.imports.push_back(std::move(import));
      }
    }
  }
  for (const std::string& name : effects.calls) {
    add_callee(resolve(name, effects, scope), search);
  }
}

void CallFilter::finish(Search& search) {
  for (std::size_t i = 0; i < search.pending.size() && !budget_.is_spent(); ++i) {
    const Function& function = *search.pending[i];
    add_effects(effects_of(function), *function.unit, *function.outer, search);
  }
}

CallFilter::Reach& CallFilter::reach_of(const Function& function) {
  const auto [entry, is_new] = reaches_.try_emplace(&function);
  Reach& reach = entry->second;
  if (is_new) {
    Search search{.pending = {&function}, .seen = {&function}};
    finish(search);
    reach = std::move(search.reach);
  }
  return reach;
}

bool CallFilter::is_made(const Import& import) const {
  const Value* entry = python_.importer().imported().names.find(import.module);
  if (entry == nullptr) {
    return false;
  }
  const Namespace* module = as<Namespace>(*entry);
  return import.name.empty() || module == nullptr || module->names.find(import.name) != nullptr ||
         (module->may_have_more() && module->names.find("__path__") == nullptr);
}

bool CallFilter::matters(Reach& reach) {
  while (!reach.imports.empty() && is_made(reach.imports.back())) {
    reach.imports.pop_back();
  }
  // Any other exception would be dropped as our own mistake, unless a handler waits for it.
  const bool may_be_blamed = python_.blame().has_pending_failure() || python_.links().is_checking_version() ||
                             flow_.guards.size() > flow_.own_guards;
  return reach.loads || reach.reads_release || reach.changes_process || !reach.imports.empty() ||
         (reach.raises && may_be_blamed);
}

bool CallFilter::is_given_something_that_matters(const Function& function, const Arguments& arguments) {
  const bool calls_argument = effects_of(function).calls_argument;
  return std::ranges::any_of(all_given(arguments), [&](Value given) {
    const Method* method = as<Method>(given);
    const Function* callback = as<Function>(method != nullptr ? method->function : given);
    return is_opened_library(given) ||
           (calls_argument && callback != nullptr && matters(reach_of(*callback)));
  });
}

/// A function finds the library that it loads, or compares releases, through helpers that have no effect.
bool CallFilter::serves_load() {
  for (const Frame* frame = flow_.frame; frame != nullptr && frame->function != nullptr;
       frame = frame->caller) {
    if (const Reach& reach = reach_of(*frame->function); reach.loads || reach.reads_release) {
      return true;
    }
  }
  return false;
}

bool CallFilter::should_follow(const Function& function, const Arguments& arguments) {
  const Usage& usage = usage_[function.definition];
  if (function.unit->origin == Unit::Origin::model) {
    // A walk from a folder that is not known would never come to an end.
    return flow_.open_branches == 0 || !has(arguments.positional, nullptr) || usage.active_calls < 2;
  }
  // A coroutine runs only when it is awaited.
  if (function.definition->variant != 0) {
    return false;
  }
  const bool is_forced =
      budget_.is_idle_too_long() || (usage.is_endless && !reach_of(function).loads) ||
      usage.active_calls >= (flow_.open_branches > 0 ? kMaxConditionalRecursion : kMaxRecursion);
  if (!is_forced &&
      (!usage.is_costly || python_.importer().is_asking_finders() || matters(reach_of(function)) ||
       is_given_something_that_matters(function, arguments) || serves_load())) {
    return true;
  }
  skip(function, arguments, is_forced);
  return false;
}

void CallFilter::skip(const Function& function, const Arguments& arguments, bool is_forced) {
  const Effects& effects = effects_of(function);
  Namespace& globals = *function.unit->globals;
  budget_.spend(effects.globals.size());
  for (const std::string_view name : effects.globals) {
    flow_.bind(globals, name, python_.unknown(gaps::Cause::skipped_call));
  }
  globals.is_open = globals.is_open || effects.binds_any_global;
  if (effects.lists_names) {
    forget_listed_names(globals);
    forget_listed_names(*flow_.frame->unit->globals);
  }
  if (effects.sets_attributes) {
    // It may add to a module that it is given, or that it looks up, a name that it is given.
    std::ranges::for_each(all_given(arguments),
                          [&](Value given) { python_.links().note_possible_export(given); });
  }
  if (!is_forced) {
    return;
  }
  if (Reach& reach = reach_of(function); reach.loads) {
    python_.give_up(gaps::Reason::unfollowed_call);
  } else if (matters(reach) && !reach.imports.empty()) {
    python_.host().give_up(
        {gaps::Reason::unfollowed_import, function.unit->source->path, function.definition->line});
  }
}

bool CallFilter::must_run_body(Namespace& type, const Effects& effects) {
  if (type.unit->origin != Unit::Origin::package) {
    return false;
  }
  const auto may_be_missing = [&](const std::string& dotted) {
    const std::size_t dot = dotted.rfind('.');
    const Namespace* module =
        as_module(resolve(std::string_view(dotted).substr(0, dot), effects, *type.outer));
    return module != nullptr && module->names.find(std::string_view(dotted).substr(dot + 1)) == nullptr &&
           (!module->is_open || module->names.find("__getattr__") != nullptr) &&
           python_.links().is_foreign(module->name);
  };
  Search search;
  add_effects(effects, *type.unit, *type.outer, search);
  return matters(search.reach) || std::ranges::any_of(effects.reads, may_be_missing) ||
         std::ranges::any_of(search.pending,
                             [&](const Function* callee) { return matters(reach_of(*callee)); });
}

}  // namespace elfcheck::python
