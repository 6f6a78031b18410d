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
      std::ranges::find(flow_.frame->declared, name, [](const auto& each) { return each.first; });
  flow_.bind(declared != flow_.frame->declared.end() ? *declared->second : *flow_.frame->locals, name, value);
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
      assign(*ast::value_of(*target[i]),
             fits ? sequence(Kind::list, {items.begin() + static_cast<std::ptrdiff_t>(i),
                                          items.end() - static_cast<std::ptrdiff_t>(count - i - 1)})
                  : nullptr);
    }
  }
}

void Interpreter::assign(const Node& target, std::optional<Value> value) {
  if (!flow_.is_alive) {
    return;
  }
  if (target.kind == Syntax::name) {
    bind_name(target.text, value);
  } else if (target.kind == Syntax::attribute) {
    set_attribute(evaluate(ast::value_of(target)), target.text, value.value_or(nullptr));
  } else if (target.kind == Syntax::subscript) {
    Value container = evaluate(ast::Subscript(target).value);
    const Node& index = *ast::Subscript(target).index;
    Sequence* list = is(container, Kind::list) ? as<Sequence>(container) : nullptr;
    if (list != nullptr && index.kind == Syntax::slice && value) {
      // Whether it replaces the items or adds to them, a search along the list should find the new ones.
      const Sequence* added = items_of(*value);
      const Values items(added->items.begin(), added->items.end());
      const bool is_whole = ast::Slice(index).lower == nullptr && ast::Slice(index).upper == nullptr &&
                            !flow_.is_conditional(*list);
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
  for (; flow_.is_alive && index < items->items.size() && !budget_.is_idle_too_long(); ++index) {
    Value item = items->items[index];
    flow_.branch_on(
        index < items->sure.value_or(index + 1) ? Truth(true) : std::nullopt, [&] { body(item); }, [] {});
  }
  if (flow_.is_alive && (!items->is_exact() || index < items->items.size())) {
    flow_.maybe([&] { body(nullptr); });
  }
  resume_generator(*items);
}

void Interpreter::execute_loop(const Node& statement) {
  const bool is_for = statement.kind == Syntax::for_;
  const ast::Loop parts(statement);
  Loop loop;
  const Moment since_before = flow_.conditional_since;
  const std::size_t exits_before = flow_.frame->loop_exits;
  {
    const Scoped own(flow_.frame->loop, &loop);
    const Scoped partly(flow_.frame->partly_left_loop, flow_.frame->partly_left_loop);
    const auto round = [&] {
      const bool partly_before = flow_.frame->partly_left_loop;
      const Moment since = flow_.conditional_since;
      execute(parts.body);
      flow_.is_alive = std::exchange(loop.continued, false) || flow_.is_alive;
      if (!loop.broke) {
        flow_.frame->partly_left_loop = partly_before;
        flow_.frame->loop_exits = exits_before;
        flow_.conditional_since = flow_.frame->partly_returned ? flow_.conditional_since : since;
      }
    };
    if (is_for) {
      for_each(evaluate(parts.iterable), [&](Value item) {
        {
          const Scoped surely(flow_.frame->partly_left_loop, false);
          assign(*parts.target, item);
        }
        round();
      });
    }
    for (std::size_t count = 0; !is_for && flow_.is_alive; ++count) {
      Truth test = truth_of(evaluate(parts.test));
      // After a break that may have been taken, further rounds would only repeat the doubt.
      if (test == true && (count == kMaxRounds || budget_.is_idle_too_long() || loop.broke ||
                           (count > 0 && flow_.frame->partly_returned))) {
        test = std::nullopt;
      }
      flow_.branch_on(test, round, [] {});
      if (test != true) {
        break;
      }
    }
  }
  flow_.frame->loop_exits = exits_before;
  flow_.conditional_since = flow_.frame->partly_returned ? flow_.conditional_since : since_before;
  if (loop.broke && flow_.is_alive && parts.orelse != nullptr) {
    flow_.maybe([&] { execute(parts.orelse); });
  } else {
    execute(parts.orelse);
  }
  flow_.is_alive = flow_.is_alive || loop.broke;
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

void Interpreter::execute_match(ast::Nodes cases, Value subject) {
  const auto nested = budget_.nest();
  if (cases.empty() || !take_step()) {
    return;
  }
  const ast::Case option(*cases.front());
  Truth taken = matches(*option.pattern, subject);
  if (taken != false && option.guard != nullptr) {
    const Truth guard = truth_of(evaluate(option.guard));
    taken = guard == true ? taken : guard;
  }
  flow_.branch_on(taken, [&] { execute(option.body); }, [&] { execute_match(cases.subspan(1), subject); });
}

void Interpreter::execute_simple(const Node& statement) {
  switch (statement.kind) {
    case Syntax::assign: {
      const ast::Assign parts(statement);
      Value value = evaluate(parts.value);
      std::ranges::for_each(parts.targets, [&](const Node* target) { assign(*target, value); });
      break;
    }
    case Syntax::annotated_assign:
      if (const ast::AnnotatedAssign parts(statement); parts.value != nullptr) {
        assign(*parts.target, evaluate(parts.value));
      }
      break;
    case Syntax::augmented_assign: {
      const ast::AugmentedAssign parts(statement);
      Value old = evaluate(parts.target);
      Value operand = evaluate(parts.value);
      if (is(old, Kind::list) && statement.text == "+") {
        call(attribute(old, "extend"), {{operand}});
      } else {
        assign(*parts.target, operate(statement.text, old, operand));
      }
      break;
    }
    case Syntax::delete_:
      std::ranges::for_each(statement.children, [&](const Node* target) { assign(*target, std::nullopt); });
      break;
    case Syntax::global:
    case Syntax::nonlocal:
      for (const Node* name : statement.children) {
        Namespace* owner = statement.kind == Syntax::global ? nullptr : flow_.frame->locals->outer;
        for (; owner != nullptr && owner->names.find(name->text) == nullptr; owner = owner->outer) {
        }
        add_once(flow_.frame->declared,
                 std::pair(name->text, owner != nullptr ? owner : flow_.frame->unit->globals));
      }
      break;
    case Syntax::return_:
      if (Value value = ast::value_of(statement) != nullptr ? evaluate(ast::value_of(statement)) : none();
          flow_.is_alive) {
        flow_.frame->result = flow_.frame->result ? either_of(*flow_.frame->result, value) : value;
        ++flow_.frame->returns;
        flow_.is_alive = false;
      }
      break;
    case Syntax::break_:
    case Syntax::continue_:
      if (flow_.frame->loop != nullptr) {
        (statement.kind == Syntax::break_ ? flow_.frame->loop->broke : flow_.frame->loop->continued) = true;
        ++flow_.frame->loop_exits;
        flow_.is_alive = false;
      }
      break;
    case Syntax::assert_:
      if (const ast::Assert parts(statement); truth_of(evaluate(parts.test)) == false) {
        const Text* message = parts.message != nullptr ? as<Text>(to_text(evaluate(parts.message))) : nullptr;
        fail_after_load("AssertionError", message != nullptr ? message->text : "");
      }
      break;
    case Syntax::expression_statement:
      if (const Node* value = ast::value_of(statement); value->kind != Syntax::string) {
        evaluate(value);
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
  const auto nested = budget_.nest();
  if (node.kind != Syntax::block) {
    flow_.frame->line = node.line;
    note_line_run(flow_.frame->unit->source, node.line);
  }
  switch (node.kind) {
    case Syntax::block:
      for (auto next = node.children.begin(); flow_.is_alive && next != node.children.end(); ++next) {
        execute(*next);
      }
      break;
    case Syntax::if_: {
      const ast::If parts(node);
      Value test = evaluate(parts.test);
      return flow_.branch_on(
          truth_of(test), [&] { execute(parts.body); }, [&] { execute(parts.orelse); }, reason_of(test));
    }
    case Syntax::while_:
    case Syntax::for_:
      return execute_loop(node);
    case Syntax::match:
      return execute_match(ast::Match(node).cases, evaluate(ast::Match(node).subject));
    case Syntax::try_:
      return execute_try(node);
    case Syntax::with:
      return execute_with(node, 0);
    case Syntax::raise:
      return execute_raise(node);
    case Syntax::import:
      return importer_.execute_import(node);
    case Syntax::import_from:
      return importer_.execute_import_from(node);
    case Syntax::function:
      return bind_name(
          node.text, flow_.frame->unit->origin == Unit::Origin::standard_library && node.text != "__getattr__"
                         ? something()
                         : decorate(node, define_function(node)));
    case Syntax::class_:
      return define_class(node);
    default:
      return execute_simple(node);
  }
}

}  // namespace elfcheck::python
