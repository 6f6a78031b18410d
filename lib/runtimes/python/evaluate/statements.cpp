// Statements, but for those that raise, catch, define or import.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxRounds = 2000;

void note_line_run(const Source* source, std::uint32_t line) {
  if (source != nullptr && source->lines_run != nullptr && line < source->lines_run->size()) {
    (*source->lines_run)[line].store(true, std::memory_order_relaxed);
  }
}

}  // namespace

void Interpreter::bind_name(std::string_view name, std::optional<Value> value) {
  const auto declared =
      std::ranges::find(frame_->declared, name, [](const auto& each) { return each.first; });
  bind(declared != frame_->declared.end() ? *declared->second : *frame_->locals, name, value);
}

void Interpreter::unpack(const Node& target, Value value) {
  const Sequence* source = items_of(value);
  const Values items(source->items.begin(), source->items.end());
  const std::size_t count = target.children.size();
  const auto star = static_cast<std::size_t>(
      std::ranges::find(target.children, Syntax::starred, &Node::kind) - target.children.begin());
  const bool fits = source->is_exact() && (star < count ? items.size() + 1 >= count : items.size() == count);
  if (source->is_exact() && !fits) {
    fail("ValueError");
  }
  for (std::size_t i = 0; i < count; ++i) {
    if (i != star) {
      assign(*target[i], fits ? items[i < star ? i : items.size() - (count - i)] : nullptr);
    } else {
      assign(*(*target[i])[0],
             fits ? sequence(Kind::list, {items.begin() + static_cast<std::ptrdiff_t>(i),
                                          items.end() - static_cast<std::ptrdiff_t>(count - i - 1)})
                  : nullptr);
    }
  }
}

void Interpreter::assign(const Node& target, std::optional<Value> value) {
  if (!is_alive_) {
    return;
  }
  if (target.kind == Syntax::name) {
    bind_name(target.text, value);
  } else if (target.kind == Syntax::attribute) {
    set_attribute(evaluate(target[0]), target.text, value.value_or(nullptr));
  } else if (target.kind == Syntax::subscript) {
    Value container = evaluate(target[0]);
    const Node& index = *target[1];
    Sequence* list = is(container, Kind::list) ? as<Sequence>(container) : nullptr;
    if (list != nullptr && index.kind == Syntax::slice && value) {
      // Whether it replaces the items or adds to them, a search along the list should find the new ones.
      const Sequence* added = items_of(*value);
      const Values items(added->items.begin(), added->items.end());
      const bool is_whole = index[0] == nullptr && index[1] == nullptr && !is_in_doubt(*list);
      if (is_whole) {
        list->items.clear();
      } else if (list->items.size() > kMaxItems) {
        list->items.resize(kMaxItems);
      }
      list->items.insert(list->items.begin(), items.begin(), items.end());
      list->sure = is_whole ? added->sure : 0;
    } else {
      set_item(container, evaluate(&index), value);
    }
  } else if ((target.kind == Syntax::tuple || target.kind == Syntax::list) && value) {
    unpack(target, *value);
  }
}

void Interpreter::for_each(Value iterable, const std::function<void(Value)>& body) {
  const Sequence* items = items_of(iterable);
  // By index, since the body may add to the list.
  std::size_t index = 0;
  for (; is_alive_ && index < items->items.size() && !is_idle_too_long(); ++index) {
    Value item = items->items[index];
    branch_on(
        index < items->sure.value_or(index + 1) ? Truth(true) : std::nullopt, [&] { body(item); }, [] {});
  }
  if (is_alive_ && (!items->is_exact() || index < items->items.size())) {
    maybe([&] { body(nullptr); });
  }
  resume_generator(*items);
}

void Interpreter::execute_loop(const Node& statement) {
  const bool is_for = statement.kind == Syntax::for_;
  const Node* const block = statement[is_for ? 2 : 1];
  Loop loop;
  const Moment doubt_before = doubt_since_;
  const std::size_t exits_before = frame_->loop_exits;
  {
    const Scoped own(frame_->loop, &loop);
    const Scoped partly(frame_->partly_left_loop, frame_->partly_left_loop);
    const auto round = [&] {
      const bool partly_before = frame_->partly_left_loop;
      const Moment doubt = doubt_since_;
      execute(block);
      is_alive_ = std::exchange(loop.continued, false) || is_alive_;
      if (!loop.broke) {
        frame_->partly_left_loop = partly_before;
        frame_->loop_exits = exits_before;
        doubt_since_ = frame_->partly_returned ? doubt_since_ : doubt;
      }
    };
    if (is_for) {
      for_each(evaluate(statement[1]), [&](Value item) {
        {
          const Scoped surely(frame_->partly_left_loop, false);
          assign(*statement[0], item);
        }
        round();
      });
    }
    for (std::size_t count = 0; !is_for && is_alive_; ++count) {
      Truth test = truth_of(evaluate(statement[0]));
      // After a break that may have been taken, further rounds would only repeat the doubt.
      if (test == true && (count == kMaxRounds || is_idle_too_long() || loop.broke ||
                           (count > 0 && frame_->partly_returned))) {
        test = std::nullopt;
      }
      branch_on(test, round, [] {});
      if (test != true) {
        break;
      }
    }
  }
  frame_->loop_exits = exits_before;
  doubt_since_ = frame_->partly_returned ? doubt_since_ : doubt_before;
  const Node* const otherwise = statement[is_for ? 3 : 2];
  if (loop.broke && is_alive_ && otherwise != nullptr) {
    maybe([&] { execute(otherwise); });
  } else {
    execute(otherwise);
  }
  is_alive_ = is_alive_ || loop.broke;
}

Truth Interpreter::matches(const Node& pattern, Value subject) {
  if (pattern.kind == Syntax::name) {
    bind_name(pattern.text, subject);
    return true;
  }
  if (pattern.kind != Syntax::pattern_or) {
    return pattern.kind == Syntax::pattern_other ? std::nullopt : are_equal(evaluate(&pattern), subject);
  }
  Truth any = false;
  for (const Node* alternative : pattern.children) {
    const Truth one = matches(*alternative, subject);
    any = any == true || one == false ? any : one;
  }
  return any;
}

void Interpreter::execute_match(const Node& statement, Value subject, std::size_t first_case) {
  const Scoped depth(depth_, depth_ + 1);
  if (first_case == statement.children.size() || !take_step()) {
    return;
  }
  const Node& option = *statement[first_case];
  Truth taken = matches(*option[0], subject);
  if (taken != false && option[1] != nullptr) {
    const Truth guard = truth_of(evaluate(option[1]));
    taken = guard == true ? taken : guard;
  }
  branch_on(taken, [&] { execute(option[2]); }, [&] { execute_match(statement, subject, first_case + 1); });
}

void Interpreter::execute_simple(const Node& statement) {
  switch (statement.kind) {
    case Syntax::assign: {
      Value value = evaluate(statement[0]);
      std::ranges::for_each(statement.children.subspan(1),
                            [&](const Node* target) { assign(*target, value); });
      break;
    }
    case Syntax::annotated_assign:
      if (statement[2] != nullptr) {
        assign(*statement[0], evaluate(statement[2]));
      }
      break;
    case Syntax::augmented_assign: {
      Value old = evaluate(statement[0]);
      Value operand = evaluate(statement[1]);
      if (is(old, Kind::list) && statement.text == "+") {
        call(attribute(old, "extend"), {{operand}});
      } else {
        assign(*statement[0], operate(statement.text, old, operand));
      }
      break;
    }
    case Syntax::delete_:
      std::ranges::for_each(statement.children, [&](const Node* target) { assign(*target, std::nullopt); });
      break;
    case Syntax::global:
    case Syntax::nonlocal:
      for (const Node* name : statement.children) {
        Namespace* owner = statement.kind == Syntax::global ? nullptr : frame_->locals->outer;
        for (; owner != nullptr && owner->names.find(name->text) == nullptr; owner = owner->outer) {
        }
        add_once(frame_->declared, std::pair(name->text, owner != nullptr ? owner : frame_->unit->globals));
      }
      break;
    case Syntax::return_:
      if (Value value = statement[0] != nullptr ? evaluate(statement[0]) : none(); is_alive_) {
        frame_->result = frame_->result ? either_of(*frame_->result, value) : value;
        ++frame_->returns;
        is_alive_ = false;
      }
      break;
    case Syntax::break_:
    case Syntax::continue_:
      if (frame_->loop != nullptr) {
        (statement.kind == Syntax::break_ ? frame_->loop->broke : frame_->loop->continued) = true;
        ++frame_->loop_exits;
        is_alive_ = false;
      }
      break;
    case Syntax::assert_:
      if (truth_of(evaluate(statement[0])) == false) {
        const Text* message = statement[1] != nullptr ? as<Text>(to_text(evaluate(statement[1]))) : nullptr;
        fail_after_load("AssertionError", message != nullptr ? message->text : "");
      }
      break;
    case Syntax::expression_statement:
      if (statement[0]->kind != Syntax::string) {
        evaluate(statement[0]);
      }
      break;
    default:
      break;
  }
}

void Interpreter::execute(const Node* statement) {
  if (statement == nullptr || !take_step()) {
    return;
  }
  const Node& node = *statement;
  const Scoped depth(depth_, depth_ + 1);
  if (node.kind != Syntax::block) {
    frame_->line = node.line;
    note_line_run(frame_->unit->source, node.line);
  }
  switch (node.kind) {
    case Syntax::block:
      for (auto next = node.children.begin(); is_alive_ && next != node.children.end(); ++next) {
        execute(*next);
      }
      break;
    case Syntax::if_:
      return branch_on(truth_of(evaluate(node[0])), [&] { execute(node[1]); }, [&] { execute(node[2]); });
    case Syntax::while_:
    case Syntax::for_:
      return execute_loop(node);
    case Syntax::match:
      return execute_match(node, evaluate(node[0]), 1);
    case Syntax::try_:
      return execute_try(node);
    case Syntax::with:
      return execute_with(node, 1);
    case Syntax::raise:
      return execute_raise(node);
    case Syntax::import:
      return execute_import(node);
    case Syntax::import_from:
      return execute_import_from(node);
    case Syntax::function:
      return bind_name(node.text,
                       frame_->unit->origin == Unit::Origin::standard_library && node.text != "__getattr__"
                           ? something()
                           : decorate(node, define_function(node)));
    case Syntax::class_:
      return define_class(node);
    default:
      return execute_simple(node);
  }
}

}  // namespace elfcheck::python
