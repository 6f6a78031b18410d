// Raising and catching.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

Value Interpreter::new_exception(std::string_view type, std::string_view message) {
  Namespace* exception = space(Kind::instance, {}, as<Namespace>(builtin(type)));
  exception->is_open = true;
  Value said = text(message, Kind::string, message.empty());
  exception->names.set("args", sequence(Kind::tuple, {said}));
  exception->names.set("msg", said);
  return exception->outer != nullptr ? exception : nullptr;
}

bool Interpreter::is_guarded(std::string_view type, bool by_importers) {
  Value raised = builtin(type);
  // Evaluating a handler's type must not ask this again.
  const std::vector<Guard> guards(
      flow_.guards.begin() + static_cast<std::ptrdiff_t>(by_importers ? 0 : flow_.own_guards),
      flow_.guards.end());
  const Scoped none(flow_.own_guards, flow_.guards.size());
  return std::ranges::any_of(guards, [&](const Guard& guard) {
    const Scoped frame(flow_.frame, guard.frame);
    return guard.statement->kind == Syntax::with ||
           std::ranges::any_of(ast::Try(*guard.statement).handlers, [&](const Node* handler) {
             const Node* caught = ast::Handler(*handler).type;
             return caught == nullptr || is_subclass(raised, evaluate(caught)) != false;
           });
  });
}

Value Interpreter::fail(std::string_view type, std::string_view message) {
  if (flow_.is_alive && flow_.guards.size() > flow_.own_guards && is_guarded(type, false)) {
    flow_.raise(new_exception(type, message), {});
  }
  return nullptr;
}

Value Interpreter::fail_after_load(std::string_view type, std::string_view message) {
  if (std::vector<FailureId> causes = blame_.likely_causes(false); !causes.empty()) {
    flow_.raise(new_exception(type, message), std::move(causes));
  }
  return fail(type, message);
}

bool Interpreter::raise_for(const Answer& answer, std::string_view type, const std::string& message,
                            bool blames_earlier) {
  if (answer.failure) {
    std::vector<FailureId> causes = blames_earlier ? blame_.likely_causes(false) : std::vector<FailureId>();
    causes.push_back(*answer.failure);
    flow_.branch_on(
        answer.is_certain ? Truth(true) : std::nullopt,
        [&] { flow_.raise(new_exception(type, message), causes); }, [] {});
  }
  return answer.failure.has_value();
}

void Interpreter::execute_raise(const Node& statement) {
  const ast::Raise parts(statement);
  if (parts.exception == nullptr) {
    const Raised again = flow_.handling.empty() ? Raised() : flow_.handling.back();
    flow_.raise(again.exception, again.causes);
    return;
  }
  Value exception = evaluate(parts.exception);
  exception = is(exception, Kind::class_) ? call(exception, {}) : exception;
  // These steer ordinary code, and say nothing of libraries.
  const bool is_everyday =
      flow_.frame->unit->origin == Unit::Origin::package &&
      std::ranges::any_of(
          std::array{"AttributeError", "LookupError", "StopIteration", "TypeError"},
          [&](const char* type) { return is_subclass(type_of(exception), builtin(type)) == true; });
  std::vector<FailureId> causes =
      is_everyday ? std::vector<FailureId>()
                  : blame_.likely_causes(flow_.frame->unit->origin == Unit::Origin::package);
  const auto add = [&](const std::vector<FailureId>& more) {
    std::ranges::for_each(more, [&](FailureId id) { add_once(causes, id); });
  };
  for (Value linked : {exception, evaluate(parts.cause)}) {
    add(flow_.causes_of(linked));
  }
  // In a function that a handler calls, a raise under an unknown condition is more likely a check of its own.
  if (!flow_.handling.empty() &&
      (flow_.handling_frame == flow_.frame || flow_.conditional_since <= flow_.handling_since)) {
    add(flow_.handling.back().causes);
  }
  if (const std::optional<FailureId> check =
          causes.empty() ? links_.blame_version_check(exception) : std::nullopt) {
    causes.push_back(*check);
  }
  flow_.raise(exception, std::move(causes));
}

void Interpreter::run_handler(const Node& handler, const std::vector<Raised>& caught) {
  const auto caused = std::ranges::find_if(caught, [](const Raised& each) { return !each.causes.empty(); });
  Raised current = caused != caught.end() ? *caused : caught[0];
  if (current.causes.empty() && !flow_.handling.empty()) {
    current.causes = flow_.handling.back().causes;
  }
  // What happens while another exception is handled ends in a traceback that shows both.
  for (const Raised& each : caught) {
    std::ranges::for_each(each.causes, [&](FailureId id) { add_once(current.causes, id); });
  }
  blame_.note_caught(current.causes);
  if (!handler.text.empty()) {
    bind_name(handler.text, current.exception);
  }
  const Scoped frame(flow_.handling_frame, flow_.frame);
  const Scoped since(flow_.handling_since, now());
  const Scoped guessed(flow_.guessed_handlers, flow_.guessed_handlers + (current.causes.empty() ? 1 : 0));
  flow_.handling.push_back(std::move(current));
  execute(ast::Handler(handler).body);
  flow_.handling.pop_back();
}

void Interpreter::execute_try(const Node& statement) {
  const ast::Try parts(statement);
  const std::size_t mark = flow_.raised.size();
  const std::size_t exits = flow_.frame->returns + flow_.frame->loop_exits;
  flow_.guards.push_back({&statement, flow_.frame});
  execute(parts.body);
  flow_.guards.pop_back();
  std::vector<Raised> flying = flow_.take_raised(mark);
  if (std::ranges::any_of(flying, [](const Raised& each) { return !each.causes.empty(); })) {
    blame_.note_skipped_bindings(parts.body);
    blame_.note_skipped_bindings(parts.orelse);
  }
  bool is_only_path = !flow_.is_alive && exits == flow_.frame->returns + flow_.frame->loop_exits;
  execute(parts.orelse);

  for (const Node* handler : parts.handlers) {
    if (flying.empty()) {
      break;
    }
    const bool was_alive = std::exchange(flow_.is_alive, true);
    Value type = evaluate(ast::Handler(*handler).type);
    std::vector<Raised> caught;
    std::erase_if(flying, [&](const Raised& each) {
      const bool catches_all = ast::Handler(*handler).type == nullptr || type == builtin("BaseException") ||
                               (type == builtin("Exception") &&
                                is_subclass(type_of(each.exception), builtin("SystemExit")) != true);
      const Truth catches = catches_all ? Truth(true) : is_subclass(type_of(each.exception), type);
      if (catches != false) {
        caught.push_back(each);
      }
      // A handler whose type is not known is given the benefit of the doubt.
      return catches != false;
    });
    if (caught.empty()) {
      flow_.is_alive = was_alive;
    } else if (std::exchange(is_only_path, false)) {
      run_handler(*handler, caught);
    } else {
      flow_.either([&] { run_handler(*handler, caught); }, [&] { flow_.is_alive = was_alive; });
    }
  }
  std::ranges::move(flying, std::back_inserter(flow_.raised));
  if (parts.finalbody != nullptr) {
    const bool was_alive = std::exchange(flow_.is_alive, true);
    execute(parts.finalbody);
    flow_.is_alive = flow_.is_alive && was_alive;
  }
}

// The body runs where the generator yields, so the generator's own `try` gets what the body raises.
bool Interpreter::run_in_generator(const Node& context, const std::function<void(Value)>& body) {
  const auto is_plain = [](const Node* node) {
    for (; node->kind == Syntax::attribute; node = ast::value_of(*node)) {
    }
    return node->kind == Syntax::name;
  };
  Value callee = context.kind == Syntax::call && is_plain(ast::Call(context).callee)
                     ? evaluate(ast::Call(context).callee)
                     : nullptr;
  const Method* method = as<Method>(callee);
  Function* function = as<Function>(method != nullptr ? method->function : callee);
  if (function == nullptr || function->use != Function::Use::context_manager) {
    return false;
  }
  Arguments arguments = evaluate_arguments(ast::Call(context).arguments);
  if (method != nullptr) {
    arguments.positional.insert(arguments.positional.begin(), method->self);
  }
  Frame* const user = flow_.frame;
  bool has_run = false;
  bool only_left = false;
  const std::function<void(Value)> on_yield = [&](Value value) {
    const Scoped frame(flow_.frame, user);
    const std::size_t exits = user->returns + user->loop_exits;
    has_run = true;
    body(value);
    only_left = !flow_.is_alive && exits != user->returns + user->loop_exits;
    flow_.is_alive = flow_.is_alive || only_left;
  };
  call_function(*function, arguments, &on_yield);
  if (!has_run && flow_.is_alive) {
    body(nullptr);
  }
  flow_.is_alive = flow_.is_alive && !only_left;
  return true;
}

void Interpreter::execute_with(const Node& statement, std::size_t item) {
  const ast::With parts(statement);
  if (item == parts.items.size()) {
    execute(parts.body);
    return;
  }
  const ast::WithItem own(*parts.items[item]);
  const std::function<void(Value)> body = [&](Value entered) {
    if (own.target != nullptr) {
      assign(*own.target, entered);
    }
    const auto nested = budget_.nest();
    if (take_step()) {
      execute_with(statement, item + 1);
    }
  };
  if (run_in_generator(*own.context, body)) {
    return;
  }
  Value manager = evaluate(own.context);
  Value leave = special_method(manager, "__exit__");
  Value entered = call(special_method(manager, "__enter__"), {});
  if (leave == nullptr || !flow_.is_alive) {
    body(entered);
    return;
  }
  const std::size_t mark = flow_.raised.size();
  const bool suppresses =
      is_subclass(type_of(manager),
                  attribute(importer_.import_model("contextlib").value_or(nullptr), "suppress")) == true;
  if (suppresses) {
    flow_.guards.push_back({&statement, flow_.frame});
  }
  body(entered);
  if (suppresses) {
    flow_.guards.pop_back();
  }
  std::vector<Raised> flying = flow_.take_raised(mark);
  bool goes_on = std::exchange(flow_.is_alive, true);
  if (flying.empty()) {
    call(leave, {{none(), none(), none()}});
  }
  for (Raised& each : flying) {
    flow_.is_alive = true;
    const Truth swallows = truth_of(call(leave, {{type_of(each.exception), each.exception, something()}}));
    goes_on = goes_on || (flow_.is_alive && swallows != false);
    if (swallows != true) {
      flow_.raised.push_back(std::move(each));
    }
  }
  flow_.is_alive = goes_on;
}

std::string Interpreter::describe_exception(Value exception) {
  const Namespace* type = as<Namespace>(type_of(exception));
  if (type == nullptr) {
    return {};
  }
  const std::string_view module =
      type->unit->origin == Unit::Origin::model || type->unit->globals->name == "__main__"
          ? ""
          : type->unit->globals->name;
  const Text* message = as<Text>(to_text(exception));
  if (message != nullptr && message->shown != nullptr) {
    message = message->shown;
  }
  const std::string name = std::string(module) + (module.empty() ? "" : ".") + std::string(type->name);
  return message == nullptr || message->text.empty() ? name : name + ": " + std::string(message->text);
}

}  // namespace elfcheck::python
