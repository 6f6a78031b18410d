// Functions: defining them, and calling them.
#include <algorithm>
#include <ranges>

#include "python/evaluate/interpreter.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

ast::Nodes parameters_of(const Function& function) {
  return ast::Definition(*function.definition).signature->children;
}

}  // namespace

Value Interpreter::define_function(const Node& definition) {
  // Python works out every default now. Those that name an attribute can fail, and cost little.
  for (const Node* parameter : ast::Definition(definition).signature->children) {
    if (const Node* usual = ast::value_of(*parameter); usual != nullptr && usual->kind == Syntax::attribute &&
                                                       flow_.frame->unit->origin == Unit::Origin::package) {
      evaluate(usual);
    }
  }
  return make<Function>(Kind::function, &definition, flow_.frame->unit, capture(flow_.frame->locals));
}

Value Interpreter::used_as(const Function& function, Function::Use use) {
  return make<Function>(Kind::function, function.definition, function.unit, function.outer, use,
                        function.is_wrapped, function.is_decorated);
}

Value Interpreter::decorate(const Node& definition, Value value) {
  for (const Node* decorator : std::views::reverse(ast::Definition(definition).decorators)) {
    if (decorator->kind == Syntax::attribute &&
        (decorator->text == "setter" || decorator->text == "deleter")) {
      return evaluate(ast::value_of(*decorator));
    }
    const std::size_t mark = flow_.raised.size();
    Value callee = evaluate(decorator);
    Value made = call(callee, {{value}});
    // What a decorator seems to raise of its own is our mistake, and must not cost the module the name.
    if (!flow_.is_alive && flow_.raised.size() > mark && !flow_.has_caused_exception(mark)) {
      flow_.take_raised(mark);
      flow_.is_alive = true;
    }
    const bool was_skipped =
        callee.reason() != nullptr && callee.reason()->cause == gaps::Cause::skipped_call;
    if (was_skipped) {
      links_.note_possible_export(value);
    }
    if (Function* function = as<Function>(value); made == nullptr && function != nullptr) {
      function->is_decorated = true;
      function->is_wrapped =
          function->is_wrapped || was_skipped || (callee != nullptr && !is(callee, Kind::something));
    }
    value = made != nullptr ? made : value;
  }
  return value;
}

Arguments Interpreter::evaluate_arguments(ast::Nodes given) {
  Arguments arguments;
  for (const Node* argument : given) {
    const bool is_marked = argument->kind == Syntax::keyword || argument->kind == Syntax::starred;
    Value value = evaluate(is_marked ? ast::value_of(*argument) : argument);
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
  Namespace& locals = *flow_.frame->locals;
  std::vector<std::pair<std::string_view, Value>> keywords = arguments.keywords;
  std::size_t next = 0;
  spend(parameters_of(function).size() * (1 + keywords.size() / 8));
  for (const Node* parameter : parameters_of(function)) {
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
      const Scoped outer(flow_.frame->locals, function.outer);
      value = evaluate(ast::value_of(*parameter));
    }
    locals.names.set(parameter->text, value);
  }
}

Value Interpreter::call_function(Function& function, const Arguments& arguments,
                                 const std::function<void(Value)>* on_yield) {
  if (!arguments.keywords.empty() && links_.raise_if_refused(function, arguments)) {
    return nullptr;
  }
  const Node& definition = *function.definition;
  const Node* const body = ast::Definition(definition).body;
  const bool is_lambda = definition.kind == Syntax::lambda;
  const bool is_followed = filter_.should_follow(function, arguments);
  const Node* block = nullptr;
  if (is_followed) {
    block = is_lambda ? body : function.unit->source->tree->block_of(*body);
  }
  if (block == nullptr || (function.use == Function::Use::context_manager && on_yield == nullptr)) {
    call(nullptr, arguments);
    if (Namespace* self = as<Namespace>(arguments[0]); self != nullptr) {
      self->is_open = true;
    }
    return unknown(is_followed ? gaps::Cause::computed : gaps::Cause::skipped_call);
  }
  if (!is_lambda && block->variant != 0 && on_yield == nullptr) {
    return collect(
        [&](const std::function<void(Value)>& emit) { call_function(function, arguments, &emit); });
  }
  const std::size_t mark = flow_.raised.size();
  const std::size_t writes = flow_.journal != nullptr ? flow_.journal->size() : 0;
  Frame frame{function.unit,  new_locals(function.outer), flow_.frame, &function, arguments[0],
              definition.line};
  frame.on_yield = on_yield;
  {
    const Scoped current(flow_.frame, &frame);
    const Scoped conditional(flow_.conditional_since, flow_.conditional_since);
    const CallFilter::Call measured(filter_, function);
    bind_parameters(function, arguments);
    if (Value last = is_lambda ? evaluate(block) : (execute(block), none()); flow_.is_alive) {
      frame.result = budget_.is_spent() ? nullptr : frame.result ? either_of(*frame.result, last) : last;
    }
  }
  // The branch around the call may have noted a change to the locals, which it will undo.
  if (flow_.journal == nullptr || flow_.journal->size() == writes) {
    drop_locals(*frame.locals);
  }
  flow_.is_alive = frame.result || (function.is_wrapped && flow_.raised.size() > mark);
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
  const std::size_t mark = flow_.raised.size();
  const std::size_t libraries = blame_.opened_count();
  Value result = call_function(function, arguments, nullptr);
  const bool may_fail = flow_.has_caused_exception(mark);
  // What it has opened stays open, whichever branch it was called in.
  if (is_by_name && flow_.is_alive && !may_fail && blame_.opened_count() > libraries &&
      function.results->entries.size() < kMaxResults) {
    function.results->entries.emplace_back(arguments[0], result);
  }
  return result;
}

Value Interpreter::call(Value callee, Arguments arguments) {
  const auto nested = budget_.nest();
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
    const Moment before = now();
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
  if (callee == none()) {
    return fail_after_load("TypeError", "'NoneType' object is not callable");
  }
  return is(callee, Kind::something) ? unknown(gaps::Cause::outside) : nullptr;
}

}  // namespace elfcheck::python
