// Functions: defining them, choosing which calls to follow, and following them.
#include <algorithm>
#include <ranges>

#include "python/evaluate/interpreter.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

// How many steps a function may take, over all its calls, without loading or importing anything. Most calls
// at import fill tables, thousands of times over, and following them all would take as long as Python does.
constexpr std::uint64_t kIdleStepBudget = 250;
constexpr std::uint64_t kIdleStepBudgetNearLoads = 30'000;
constexpr std::size_t kMaxRecursion = 12;
constexpr std::size_t kMaxRecursionInDoubt = 3;
constexpr int kMaxCallsToLoader = 3;

const Node* parameters_of(const Function& function) { return (*function.definition)[0]; }

void forget_listed_names(const Namespace& module) {
  if (const Value* listed = module.names.find("__all__")) {
    Interpreter::forget_contents(*listed);
  }
}

}  // namespace

Value Interpreter::define_function(const Node& definition) {
  // Python works out every default now. Those that name an attribute can fail, and cost little.
  for (const Node* parameter : definition[0]->children) {
    if (const Node* usual = (*parameter)[0]; usual != nullptr && usual->kind == Syntax::attribute &&
                                             frame_->unit->origin == Unit::Origin::package) {
      evaluate(usual);
    }
  }
  if (const Source* source = frame_->unit->source; frame_->unit->origin == Unit::Origin::package &&
                                                   source->mentions_loading &&
                                                   effects_.of(definition, *source).loads) {
    loader_names_.emplace(top_of(frame_->unit->globals->name), definition.text);
  }
  return make<Function>(Kind::function, &definition, frame_->unit, frame_->locals);
}

Value Interpreter::used_as(const Function& function, Function::Use use) {
  return make<Function>(Kind::function, function.definition, function.unit, function.outer, use,
                        function.is_wrapped);
}

void Interpreter::note_possible_export(Value value) {
  if (is(value, Kind::module)) {
    as<Namespace>(value)->is_open = true;
  } else if (is(value, Kind::class_)) {
    names_bound_unseen_.emplace(as<Namespace>(value)->name);
  } else if (const Function* function = as<Function>(value)) {
    names_bound_unseen_.emplace(function->definition->text);
  } else if (const std::optional<std::string_view> name = text_of(value)) {
    names_bound_unseen_.emplace(name->substr(name->rfind('.') + 1));
  }
}

/// A decorator may export what it is given, under its own name or under one among its arguments.
void Interpreter::skip_decorator(const Node& decorator, Value callee, Value decorated) {
  const Method* method = as<Method>(callee);
  const Function* function = as<Function>(method != nullptr ? method->function : callee);
  if (function != nullptr) {
    const Effects& effects = effects_.of(*function->definition, *function->unit->source);
    if (effects.lists_names) {
      forget_listed_names(*function->unit->globals);
      forget_listed_names(*frame_->unit->globals);
    }
    if (!effects.sets_attributes && !effects.binds_any_global) {
      return;
    }
  } else if (!is(callee, Kind::class_) && !is(callee, Kind::instance)) {
    return;
  }
  note_possible_export(decorated);
  for (const Node* argument : decorator.children) {
    if (argument != nullptr && argument->kind == Syntax::string) {
      note_possible_export(text(argument->text));
    }
  }
}

Value Interpreter::decorate(const Node& definition, Value value) {
  // A decorator may call what it is given.
  const bool may_matter =
      frame_->unit->source->mentions_loading ||
      (definition.children.size() > 2 && effects_.of(definition, *frame_->unit->source).imports_or_loads());
  for (std::size_t i = definition.children.size(); i-- > 2;) {
    const Node* decorator = definition[i];
    const bool is_call = decorator->kind == Syntax::call;
    Value callee = evaluate(is_call ? (*decorator)[0] : decorator);
    const Method* method = as<Method>(callee);
    const Function* source = as<Function>(method != nullptr ? method->function : callee);
    const bool is_model =
        is(callee, Kind::native) || (source != nullptr && source->unit->origin == Unit::Origin::model);
    Value made = is_model || may_matter ? call(is_call ? evaluate(decorator) : callee, {{value}}) : nullptr;
    if (!is_model && !may_matter) {
      skip_decorator(*decorator, callee, value);
    }
    if (Function* function = as<Function>(value); made == nullptr && function != nullptr) {
      if (decorator->kind == Syntax::attribute &&
          (decorator->text == "setter" || decorator->text == "deleter")) {
        return evaluate((*decorator)[0]);
      }
      function->is_wrapped =
          function->is_wrapped || (!is_model && callee != nullptr && !is(callee, Kind::something));
    }
    value = made != nullptr ? made : value;
  }
  return value;
}

Arguments Interpreter::evaluate_arguments(const Node& call, std::size_t first) {
  Arguments arguments;
  for (const Node* argument : call.children.subspan(first)) {
    const bool is_marked = argument->kind == Syntax::keyword || argument->kind == Syntax::starred;
    Value value = evaluate(is_marked ? (*argument)[0] : argument);
    if (argument->kind == Syntax::starred) {
      const Sequence* items = items_of(value);
      arguments.positional.insert(
          arguments.positional.end(), items->items.begin(),
          items->items.begin() + static_cast<std::ptrdiff_t>(items->sure.value_or(items->items.size())));
      arguments.is_open = arguments.is_open || !items->is_exact();
      spend(items->items.size());
    } else if (argument->kind != Syntax::keyword) {
      // After an unknown number of arguments, its position is unknown too.
      if (!arguments.is_open) {
        arguments.positional.push_back(value);
      }
    } else if (!argument->text.empty()) {
      arguments.keywords.emplace_back(argument->text, value);
    } else if (const NamesView* view = as<NamesView>(value);
               view != nullptr && !view->space->may_have_more()) {
      for (const Bindings::Entry& entry : view->space->names.entries()) {
        if (entry.is_bound) {
          arguments.keywords.emplace_back(entry.name, entry.value);
        }
      }
      spend(view->space->names.entries().size());
    } else if (const Dict* entries = as<Dict>(value); entries != nullptr && entries->is_exact) {
      std::ranges::transform(entries->entries, std::back_inserter(arguments.keywords), [](const auto& entry) {
        return std::pair(text_of(entry.first).value_or(""), entry.second);
      });
      spend(entries->entries.size());
    } else {
      arguments.is_open = true;
    }
  }
  return arguments;
}

void Interpreter::bind_parameters(const Function& function, const Arguments& arguments) {
  Namespace& locals = *frame_->locals;
  std::vector<std::pair<std::string_view, Value>> keywords = arguments.keywords;
  std::size_t next = 0;
  spend(parameters_of(function)->children.size() * (1 + keywords.size() / 8));
  for (const Node* parameter : parameters_of(function)->children) {
    const auto passing = static_cast<Passing>(parameter->variant);
    const auto keyword =
        std::ranges::find(keywords, parameter->text, [](const auto& each) { return each.first; });
    Value value = nullptr;
    if (passing == Passing::rest) {
      Sequence* rest = sequence(
          Kind::tuple,
          {arguments.positional.begin() + static_cast<std::ptrdiff_t>(std::exchange(next, arguments.size())),
           arguments.positional.end()});
      rest->sure = arguments.is_open ? std::optional(rest->items.size()) : rest->sure;
      value = rest;
    } else if (passing == Passing::keyword_rest) {
      Dict* rest = dict();
      for (const auto& [name, given] : keywords) {
        set_item(rest, text(name), given);
      }
      rest->is_exact = rest->is_exact && !arguments.is_open;
      value = rest;
    } else if (passing != Passing::keyword_only && next < arguments.size()) {
      value = arguments[next++];
    } else if (keyword != keywords.end()) {
      value = keyword->second;
      keywords.erase(keyword);
    } else if (!arguments.is_open) {
      // Python works a default out when it defines the function, but few functions are ever called.
      const Scoped outer(frame_->locals, function.outer);
      value = evaluate((*parameter)[0]);
    }
    locals.names.set(parameter->text, value);
  }
}

bool Interpreter::is_worth_following(const Function& function, const Arguments& arguments) {
  if (function.unit->origin == Unit::Origin::model) {
    // A walk from a folder that is not known would never come to an end.
    return doubts_ == 0 || !has(arguments.positional, nullptr) || active_calls_[function.definition] < 2;
  }
  if (function.definition->variant != 0) {
    return false;
  }
  // A quick look is only after further source.
  if (!only_package_.empty() && function.definition->kind == Syntax::function &&
      !contains((*function.definition)[1]->text, "import")) {
    return false;
  }
  // Under an unknown condition, nothing would ever end a recursion.
  const bool recurses =
      active_calls_[function.definition] >= (doubts_ > 0 ? kMaxRecursionInDoubt : kMaxRecursion);
  const std::uint64_t spent = idle_steps_[function.definition];
  if (!recurses && !is_idle_too_long() &&
      (spent <= kIdleStepBudget || is_asking_finders_ ||
       (spent <= kIdleStepBudgetNearLoads && is_near_loads(function)))) {
    return true;
  }
  skip_call(function, arguments, recurses);
  return false;
}

bool Interpreter::leads_to_load(const Function& function, int depth) {
  const std::string_view package = top_of(function.unit->globals->name);
  const auto first = loader_names_.lower_bound({package, {}});
  if (first == loader_names_.end() || first->first != package || depth > kMaxCallsToLoader) {
    return false;
  }
  if (const auto known = leads_to_load_.find(function.definition); known != leads_to_load_.end()) {
    return known->second;
  }
  const bool leads = std::ranges::any_of(
      effects_.names_called_by(*function.definition, *function.unit->source), [&](std::string_view name) {
        const Value* bound = function.unit->globals->names.find(name);
        const Function* callee = bound != nullptr ? as<Function>(*bound) : nullptr;
        spend(1);
        return loader_names_.contains({package, name}) ||
               (callee != nullptr && leads_to_load(*callee, depth + 1));
      });
  if (leads || depth == 0) {
    leads_to_load_[function.definition] = leads;
  }
  return leads;
}

/// A function finds the library that it loads through helpers, which name no loader themselves.
bool Interpreter::serves_load() {
  for (const Frame* frame = frame_; frame != nullptr && frame->function != nullptr; frame = frame->caller) {
    if (leads_to_load(*frame->function, 0)) {
      return true;
    }
  }
  return false;
}

bool Interpreter::is_near_loads(const Function& function) {
  return function.unit->source->mentions_loading ||
         (frame_->unit->source != nullptr && frame_->unit->source->mentions_loading) ||
         effects_.of(*function.definition, *function.unit->source).imports_or_loads() || serves_load() ||
         effects_.works_with_versions(*function.definition, *function.unit->source);
}

void Interpreter::skip_call(const Function& function, const Arguments& arguments, bool is_recursion) {
  const Effects& effects = effects_.of(*function.definition, *function.unit->source);
  Namespace& globals = *function.unit->globals;
  spend(effects.globals.size());
  for (const std::string_view name : effects.globals) {
    bind(globals, name, Value());
  }
  globals.is_open = globals.is_open || effects.binds_any_global;
  if (effects.lists_names) {
    forget_listed_names(globals);
  }
  if (effects.sets_attributes) {
    // It may add to a module that it is given, or that it looks up, a name that it is given.
    Values given = arguments.positional;
    std::ranges::copy(arguments.keywords | std::views::values, std::back_inserter(given));
    std::ranges::for_each(given, [&](Value argument) { note_possible_export(argument); });
  }
  if (effects.loads && (is_recursion || is_idle_too_long())) {
    give_up(gaps::Reason::unfollowed_call);
  } else if (effects.imports && only_package_.empty() && function.unit->origin == Unit::Origin::package) {
    host_.give_up({gaps::Reason::unfollowed_import, function.unit->source->path, function.definition->line});
  }
}

Value Interpreter::call_function(Function& function, const Arguments& arguments,
                                 const std::function<void(Value)>* on_yield) {
  const Node& definition = *function.definition;
  const bool is_lambda = definition.kind == Syntax::lambda;
  const Node* block = !is_worth_following(function, arguments) ? nullptr
                      : is_lambda                              ? definition[1]
                                  : function.unit->source->tree->block_of(*definition[1]);
  if (block == nullptr || (function.use == Function::Use::context_manager && on_yield == nullptr)) {
    if (Namespace* self = as<Namespace>(arguments[0]); self != nullptr) {
      self->is_open = true;
    }
    return call(nullptr, arguments);
  }
  if (!is_lambda && block->variant != 0 && on_yield == nullptr) {
    return collect(
        [&](const std::function<void(Value)>& emit) { call_function(function, arguments, &emit); });
  }
  const std::uint64_t began = steps_;
  const std::uint64_t successes = successes_;
  const std::size_t mark = raised_.size();
  Frame frame{function.unit,  space(Kind::locals, {}, function.outer), frame_, &function, arguments[0],
              definition.line};
  frame.on_yield = on_yield;
  {
    const Scoped current(frame_, &frame);
    const Scoped doubt(doubt_since_, doubt_since_);
    const Scoped active(active_calls_[&definition], active_calls_[&definition] + 1);
    bind_parameters(function, arguments);
    if (Value last = is_lambda ? evaluate(block) : (execute(block), none()); is_alive_) {
      frame.result = steps_ > kMaxSteps ? nullptr : frame.result ? either_of(*frame.result, last) : last;
    }
  }
  std::uint64_t& idle = idle_steps_[&definition];
  idle = successes_ == successes ? idle + steps_ - began : 0;
  is_alive_ = frame.result || (function.is_wrapped && raised_.size() > mark);
  return frame.result.value_or(nullptr);
}

/// A loader is asked for one library many times, and a second search would only use up its budget.
Value Interpreter::call_cached(Function& function, const Arguments& arguments) {
  constexpr std::size_t kMaxResults = 64;
  const bool is_by_name =
      arguments.size() == 1 && text_of(arguments[0]) && arguments.keywords.empty() && !arguments.is_open;
  if (const std::optional<Value> known =
          is_by_name ? find_item(function.results, arguments[0]) : std::nullopt) {
    return *known;
  }
  const std::size_t mark = raised_.size();
  const std::size_t libraries = opened_libraries_.size();
  Value result = call_function(function, arguments, nullptr);
  const bool may_fail =
      std::any_of(raised_.begin() + static_cast<std::ptrdiff_t>(std::min(mark, raised_.size())),
                  raised_.end(), [](const Raised& each) { return !each.causes.empty(); });
  // What it has opened stays open, whichever branch it was called in.
  if (is_by_name && is_alive_ && !may_fail && opened_libraries_.size() > libraries &&
      function.results->entries.size() < kMaxResults) {
    function.results->entries.emplace_back(arguments[0], result);
  }
  return result;
}

Value Interpreter::call(Value callee, Arguments arguments) {
  const Scoped depth(depth_, depth_ + 1);
  if (!take_step()) {
    return nullptr;
  }
  if (const Method* method = as<Method>(callee)) {
    arguments.positional.insert(arguments.positional.begin(), method->self);
    return call(method->function, std::move(arguments));
  }
  if (Function* function = as<Function>(callee)) {
    return function->results != nullptr ? call_cached(*function, arguments)
                                        : call_function(*function, arguments, nullptr);
  }
  if (const Native* native = as<Native>(callee)) {
    const auto call_with = [&](const Values& chosen) {
      return call(callee, {chosen, arguments.keywords, arguments.is_open});
    };
    // The methods of containers only store what they are given.
    if (const std::optional<Value> each =
            native->name.starts_with("_target.") || native->name.starts_with("str.")
                ? for_each_option(arguments.positional, call_with)
                : std::nullopt) {
      return *each;
    }
    const Moment before = now_;
    Value result = nullptr;
    if (!as_far_as_recorded([&] { result = native->code(*this, arguments); })) {
      host_.give_up({gaps::Reason::unrecorded_source});
    }
    return std::ranges::any_of(arguments.positional, is_concealed) ? conceal(result, before) : result;
  }
  if (is(callee, Kind::class_)) {
    return instantiate(*as<Namespace>(callee), std::move(arguments));
  }
  if (Value method = special_method(callee, "__call__")) {
    return call(method, std::move(arguments));
  }
  std::ranges::for_each(arguments.positional, forget_contents);
  std::ranges::for_each(arguments.keywords, [](const auto& keyword) { forget_contents(keyword.second); });
  return callee == none() ? fail_after_load("TypeError", "'NoneType' object is not callable") : nullptr;
}

}  // namespace elfcheck::python
