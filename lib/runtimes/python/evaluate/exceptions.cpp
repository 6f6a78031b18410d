// Raising and catching.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

void Interpreter::raise(Value exception, std::vector<FailureId> causes) {
  // Beyond a few, more of what may be raised tells nothing new.
  constexpr std::size_t kMaxRaised = 256;
  if (is_alive_ && (raised_.size() < kMaxRaised || !causes.empty())) {
    if (exception != nullptr && !causes.empty()) {
      causes_of_[exception] = causes;
    }
    raised_.push_back({exception, std::move(causes)});
  }
  is_alive_ = false;
}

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
      guards_.begin() + static_cast<std::ptrdiff_t>(by_importers ? 0 : own_guards_), guards_.end());
  const Scoped none(own_guards_, guards_.size());
  return std::ranges::any_of(guards, [&](const Guard& guard) {
    const Scoped frame(frame_, guard.frame);
    return guard.statement->kind == Syntax::with ||
           std::ranges::any_of(guard.statement->children.subspan(3), [&](const Node* handler) {
             return (*handler)[0] == nullptr || is_subclass(raised, evaluate((*handler)[0])) != false;
           });
  });
}

Value Interpreter::fail(std::string_view type, std::string_view message) {
  if (is_alive_ && guards_.size() > own_guards_ && is_guarded(type, false)) {
    raise(new_exception(type, message), {});
  }
  return nullptr;
}

Value Interpreter::fail_after_load(std::string_view type, std::string_view message) {
  if (std::vector<FailureId> causes = likely_causes(false); !causes.empty()) {
    raise(new_exception(type, message), std::move(causes));
  }
  return fail(type, message);
}

bool Interpreter::raise_for(const Answer& answer, std::string_view type, const std::string& message,
                            bool blames_earlier) {
  if (answer.failure) {
    std::vector<FailureId> causes = blames_earlier ? likely_causes(false) : std::vector<FailureId>();
    causes.push_back(*answer.failure);
    branch_on(
        answer.is_certain ? Truth(true) : std::nullopt, [&] { raise(new_exception(type, message), causes); },
        [] {});
  }
  return answer.failure.has_value();
}

std::vector<Interpreter::Raised> Interpreter::take_raised(std::size_t from) {
  const auto first = raised_.begin() + static_cast<std::ptrdiff_t>(from);
  std::vector<Raised> taken(std::make_move_iterator(first), std::make_move_iterator(raised_.end()));
  raised_.erase(first, raised_.end());
  return taken;
}

void Interpreter::execute_raise(const Node& statement) {
  if (statement[0] == nullptr) {
    const Raised again = handling_.empty() ? Raised() : handling_.back();
    raise(again.exception, again.causes);
    return;
  }
  Value exception = evaluate(statement[0]);
  exception = is(exception, Kind::class_) ? call(exception, {}) : exception;
  // These steer ordinary code, and say nothing of libraries.
  const bool is_everyday =
      frame_->unit->origin == Unit::Origin::package &&
      std::ranges::any_of(
          std::array{"AttributeError", "LookupError", "StopIteration", "TypeError"},
          [&](const char* type) { return is_subclass(type_of(exception), builtin(type)) == true; });
  std::vector<FailureId> causes =
      is_everyday ? std::vector<FailureId>() : likely_causes(frame_->unit->origin == Unit::Origin::package);
  const auto add = [&](const std::vector<FailureId>& more) {
    std::ranges::for_each(more, [&](FailureId id) { add_once(causes, id); });
  };
  for (Value linked : {exception, evaluate(statement[1])}) {
    if (const auto known = causes_of_.find(linked); known != causes_of_.end()) {
      add(known->second);
    }
  }
  // In a function that a handler calls, a raise under an unknown condition is more likely a check of its own.
  if (!handling_.empty() && (handling_frame_ == frame_ || doubt_since_ <= handling_since_)) {
    add(handling_.back().causes);
  }
  if (const std::optional<FailureId> check = causes.empty() ? blame_version_check(exception) : std::nullopt) {
    causes.push_back(*check);
  }
  raise(exception, std::move(causes));
}

void Interpreter::note_skipped_bindings(const Node* code) {
  for (const Node* child : code != nullptr ? code->children : std::span<const Node* const>()) {
    if (child != nullptr &&
        (child->kind == Syntax::alias ||
         (child->kind == Syntax::name && code->kind == Syntax::assign && child != (*code)[0]))) {
      skipped_bindings_.insert(child->text.substr(0, child->text.find('.')));
    }
    if (child != nullptr && child->kind == Syntax::alias && (*child)[0] != nullptr) {
      skipped_bindings_.insert((*child)[0]->text);
    }
    spend(1);
    note_skipped_bindings(child);
  }
}

void Interpreter::run_handler(const Node& handler, const std::vector<Raised>& caught) {
  const auto caused = std::ranges::find_if(caught, [](const Raised& each) { return !each.causes.empty(); });
  Raised current = caused != caught.end() ? *caused : caught[0];
  if (current.causes.empty() && !handling_.empty()) {
    current.causes = handling_.back().causes;
  }
  // What happens while another exception is handled ends in a traceback that shows both.
  for (const Raised& each : caught) {
    std::ranges::for_each(each.causes, [&](FailureId id) { add_once(current.causes, id); });
  }
  for (PendingFailure& failure : failures_) {
    failure.package = has(current.causes, failure.id) ? current_package() : failure.package;
  }
  if (!handler.text.empty()) {
    bind_name(handler.text, current.exception);
  }
  const Scoped frame(handling_frame_, frame_);
  const Scoped since(handling_since_, now_);
  const Scoped guessed(guessed_handlers_, guessed_handlers_ + (current.causes.empty() ? 1 : 0));
  handling_.push_back(std::move(current));
  execute(handler[1]);
  handling_.pop_back();
}

void Interpreter::execute_try(const Node& statement) {
  const std::size_t mark = raised_.size();
  const std::size_t exits = frame_->returns + frame_->loop_exits;
  guards_.push_back({&statement, frame_});
  execute(statement[0]);
  guards_.pop_back();
  std::vector<Raised> flying = take_raised(mark);
  if (std::ranges::any_of(flying, [](const Raised& each) { return !each.causes.empty(); })) {
    note_skipped_bindings(statement[0]);
    note_skipped_bindings(statement[1]);
  }
  bool is_only_path = !is_alive_ && exits == frame_->returns + frame_->loop_exits;
  execute(statement[1]);

  for (const Node* handler : statement.children.subspan(3)) {
    if (flying.empty()) {
      break;
    }
    const bool was_alive = std::exchange(is_alive_, true);
    Value type = evaluate((*handler)[0]);
    std::vector<Raised> caught;
    std::erase_if(flying, [&](const Raised& each) {
      const bool catches_all = (*handler)[0] == nullptr || type == builtin("BaseException") ||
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
      is_alive_ = was_alive;
    } else if (std::exchange(is_only_path, false)) {
      run_handler(*handler, caught);
    } else {
      either([&] { run_handler(*handler, caught); }, [&] { is_alive_ = was_alive; });
    }
  }
  std::ranges::move(flying, std::back_inserter(raised_));
  if (statement[2] != nullptr) {
    const bool was_alive = std::exchange(is_alive_, true);
    execute(statement[2]);
    is_alive_ = is_alive_ && was_alive;
  }
}

// The body runs where the generator yields, so the generator's own `try` gets what the body raises.
bool Interpreter::run_in_generator(const Node& context, const std::function<void(Value)>& body) {
  const auto is_plain = [](const Node* node) {
    for (; node->kind == Syntax::attribute; node = (*node)[0]) {
    }
    return node->kind == Syntax::name;
  };
  Value callee = context.kind == Syntax::call && is_plain(context[0]) ? evaluate(context[0]) : nullptr;
  const Method* method = as<Method>(callee);
  Function* function = as<Function>(method != nullptr ? method->function : callee);
  if (function == nullptr || function->use != Function::Use::context_manager) {
    return false;
  }
  Arguments arguments = evaluate_arguments(context, 1);
  if (method != nullptr) {
    arguments.positional.insert(arguments.positional.begin(), method->self);
  }
  Frame* const user = frame_;
  bool has_run = false;
  bool only_left = false;
  const std::function<void(Value)> on_yield = [&](Value value) {
    const Scoped frame(frame_, user);
    const std::size_t exits = user->returns + user->loop_exits;
    has_run = true;
    body(value);
    only_left = !is_alive_ && exits != user->returns + user->loop_exits;
    is_alive_ = is_alive_ || only_left;
  };
  call_function(*function, arguments, &on_yield);
  if (!has_run && is_alive_) {
    body(nullptr);
  }
  is_alive_ = is_alive_ && !only_left;
  return true;
}

void Interpreter::execute_with(const Node& statement, std::size_t item) {
  if (item == statement.children.size()) {
    execute(statement[0]);
    return;
  }
  const Node& context = *statement[item];
  const std::function<void(Value)> body = [&](Value entered) {
    if (context[1] != nullptr) {
      assign(*context[1], entered);
    }
    const Scoped depth(depth_, depth_ + 1);
    if (take_step()) {
      execute_with(statement, item + 1);
    }
  };
  if (run_in_generator(*context[0], body)) {
    return;
  }
  Value manager = evaluate(context[0]);
  Value leave = special_method(manager, "__exit__");
  Value entered = call(special_method(manager, "__enter__"), {});
  if (leave == nullptr || !is_alive_) {
    body(entered);
    return;
  }
  const std::size_t mark = raised_.size();
  const bool suppresses =
      is_subclass(type_of(manager), attribute(import_model("contextlib").value_or(nullptr), "suppress")) ==
      true;
  if (suppresses) {
    guards_.push_back({&statement, frame_});
  }
  body(entered);
  if (suppresses) {
    guards_.pop_back();
  }
  std::vector<Raised> flying = take_raised(mark);
  bool goes_on = std::exchange(is_alive_, true);
  if (flying.empty()) {
    call(leave, {{none(), none(), none()}});
  }
  for (Raised& each : flying) {
    is_alive_ = true;
    const Truth swallows = truth_of(call(leave, {{type_of(each.exception), each.exception, something()}}));
    goes_on = goes_on || (is_alive_ && swallows != false);
    if (swallows != true) {
      raised_.push_back(std::move(each));
    }
  }
  is_alive_ = goes_on;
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
