// Expressions.
#include <algorithm>
#include <charconv>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

std::optional<std::int64_t> integer_in(std::string_view literal) {
  std::string digits = to_lower(literal);
  std::erase(digits, '_');
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0o") ? 8
                   : digits.starts_with("0b") ? 2
                                              : 10;
  std::int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data() + (base == 10 ? 0 : 2), end, value, base);
  return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

Value Interpreter::look_up(std::string_view name) {
  for (const Namespace* scope = flow_.frame->locals; scope != nullptr; scope = scope->outer) {
    // The names of a class are not in scope in its methods.
    if (const Value* value =
            scope->kind == Kind::class_ && scope != flow_.frame->locals ? nullptr : scope->names.find(name)) {
      return *value;
    }
  }
  if (name == kWithheldName) {
    return nullptr;
  }
  constexpr std::array<std::string_view, 9> kGivenByPython{"__annotations__", "__builtins__", "__cached__",
                                                           "__class__",       "__debug__",    "__doc__",
                                                           "__loader__",      "__module__",   "__qualname__"};
  if (Value value = builtin(name); value != nullptr || flow_.frame->unit->globals->may_have_more() ||
                                   std::ranges::count(kGivenByPython, name) != 0) {
    return value;
  }
  const std::string message = "name '" + std::string(name) + "' is not defined";
  return blame_.is_skipped_binding(name) ? fail_after_load("NameError", message) : fail("NameError", message);
}

Value Interpreter::evaluate_collection(const Node& expression) {
  if (expression.kind == Syntax::dict) {
    Dict* made = dict();
    for (std::size_t i = 0; i + 1 < expression.children.size(); i += 2) {
      Value key = evaluate(expression[i]);
      if (Value value = evaluate(expression[i + 1]); expression[i] != nullptr) {
        set_item(made, key, value);
      } else {
        call(attribute(made, "update"), {{value}});
      }
    }
    return made;
  }
  Sequence* made = sequence(expression.kind == Syntax::tuple  ? Kind::tuple
                            : expression.kind == Syntax::list ? Kind::list
                                                              : Kind::set);
  made->items.reserve(std::min(expression.children.size(), kMaxItems));
  for (const Node* item : expression.children) {
    if (item->kind == Syntax::starred) {
      for_each(evaluate(ast::value_of(*item)), [&](Value each) { flow_.insert(*made, kMaxItems, each); });
    } else {
      flow_.insert(*made, kMaxItems, evaluate(item));
    }
  }
  return made;
}

Value Interpreter::evaluate_boolean(const Node& expression, std::size_t operand) {
  const bool stops_at = expression.text == "or";
  Value value = evaluate(expression[operand]);
  for (; ++operand < expression.children.size(); value = evaluate(expression[operand])) {
    const Truth truth = truth_of(value);
    if (truth == stops_at) {
      break;
    }
    if (!truth) {
      Value rest = nullptr;
      const auto nested = budget_.nest();
      flow_.branch_on(
          take_step() ? std::nullopt : Truth(false), [&] { rest = evaluate_boolean(expression, operand); },
          [] {});
      // `unknown and False` is false either way. Only a bool keeps that from passing for a known value.
      return is(rest, Kind::boolean) && truth_of(rest) == stops_at ? rest : nullptr;
    }
  }
  return value;
}

Value Interpreter::evaluate_comparison(const Node& expression) {
  const ast::Compare parts(expression);
  Value left = evaluate(parts.left);
  Truth all = true;
  for (const Node* comparand : parts.comparands) {
    Value right = evaluate(ast::value_of(*comparand));
    const Truth one = compare(comparand->text, std::exchange(left, right), right);
    if (one == false) {
      return boolean(false);
    }
    all = one ? all : one;
  }
  return boolean(all);
}

// A generator runs to its end at once. What it raises there waits until its items have been used up.
Value Interpreter::collect(const std::function<void(const std::function<void(Value)>&)>& produce) {
  Sequence* made = sequence(Kind::generator);
  const std::size_t mark = flow_.raised.size();
  produce([&](Value item) { flow_.insert(*made, kMaxItems, item); });
  if (budget_.is_idle_too_long()) {
    forget_contents(made);
  }
  if (std::vector<Raised> flying = flow_.take_raised(mark); !std::exchange(flow_.is_alive, true)) {
    raised_at_end_[made] = std::move(flying);
  }
  return made;
}

void Interpreter::resume_generator(const Sequence& generator) {
  if (const auto waiting = raised_at_end_.find(&generator);
      waiting != raised_at_end_.end() && flow_.is_alive) {
    std::ranges::copy(waiting->second, std::back_inserter(flow_.raised));
    flow_.is_alive = waiting->second.empty();
  }
}

void Interpreter::run_clauses(ast::Nodes clauses, const Code& emit) {
  const auto nested = budget_.nest();
  if (!take_step()) {
    return;
  }
  if (clauses.empty()) {
    emit();
    return;
  }
  const ast::Clause own(*clauses.front());
  for_each(evaluate(own.iterable), [&](Value item) {
    assign(*own.target, item);
    Truth passes = true;
    for (std::size_t i = 0; i < own.conditions.size() && passes != false; ++i) {
      const Truth one = truth_of(evaluate(own.conditions[i]));
      passes = one == true ? passes : one;
    }
    flow_.branch_on(passes, [&] { run_clauses(clauses.subspan(1), emit); }, [] {});
  });
}

Value Interpreter::evaluate_comprehension(const Node& expression) {
  Namespace* const around = flow_.frame->locals;
  const Scoped locals(flow_.frame->locals, space(Kind::locals, {}, around));
  if (around->kind == Kind::class_) {
    for (const Bindings::Entry& entry : around->names.entries()) {
      flow_.frame->locals->names.set(entry.name, entry.value);
    }
    spend(around->names.entries().size());
  }
  const ast::Comprehension parts(expression);
  Value made =
      collect([&](const auto& emit) { run_clauses(parts.clauses, [&] { emit(evaluate(parts.element)); }); });
  if (expression.kind == Syntax::generator) {
    return made;
  }
  resume_generator(*as<Sequence>(made));
  made->kind = expression.kind == Syntax::set_comprehension ? Kind::set : Kind::list;
  return expression.kind == Syntax::dict_comprehension ? call(builtin("dict"), {{made}}) : made;
}

Value Interpreter::evaluate_formatted(const Node& expression) {
  Values pieces;
  for (const Node* piece : expression.children) {
    if (piece->kind != Syntax::field) {
      pieces.push_back(evaluate(piece));
      continue;
    }
    const ast::Field field(*piece);
    Value value = evaluate(field.value);
    const std::string_view format =
        field.format == nullptr ? "" : text_of(evaluate(field.format)).value_or("?");
    pieces.push_back(
        to_text(format.empty() || format == "d" || format == "s" ? value : nullptr, piece->variant == 'r'));
  }
  return expression.variant == 0 ? concatenate(pieces) : nullptr;
}

Value Interpreter::evaluate_subscript(const Node& expression) {
  const ast::Subscript parts(expression);
  Value container = evaluate(parts.value);
  // A subscripted class is mostly an annotation, whose arguments load nothing.
  if (is(container, Kind::class_) || is(container, Kind::native) || is(container, Kind::something)) {
    return is(container, Kind::class_) && as<Namespace>(container)->bases->items.empty() ? container
                                                                                         : nullptr;
  }
  if (const Node& index = *parts.index; index.kind == Syntax::slice) {
    Values bounds;
    std::ranges::transform(index.children, std::back_inserter(bounds),
                           [&](const Node* bound) { return bound != nullptr ? evaluate(bound) : none(); });
    return slice(container, bounds);
  }
  const std::optional<Value> item = find_item(container, evaluate(parts.index));
  return item ? *item
              : fail(as<Sequence>(container) != nullptr || as<Text>(container) != nullptr ? "IndexError"
                                                                                          : "KeyError");
}

Value Interpreter::evaluate_attribute(const Node& expression) {
  Value object = evaluate(ast::value_of(expression));
  Value value = attribute(object, expression.text);
  const bool is_outside =
      is(object, Kind::something) || (is(object, Kind::module) && as<Namespace>(object)->may_have_more());
  return value == nullptr && value.reason() == nullptr && is_outside ? unknown(gaps::Cause::outside) : value;
}

Value Interpreter::evaluate_call(const Node& expression) {
  const ast::Call parts(expression);
  Value callee = evaluate(parts.callee);
  Arguments arguments = evaluate_arguments(parts.arguments);
  flow_.frame->line = expression.line;
  const std::string_view method = parts.callee->kind == Syntax::attribute ? parts.callee->text : "";
  if (callee == nullptr && flow_.is_alive &&
      (method == "load_library" || method == "dlopen" || method == "LoadLibrary")) {
    give_up_on(callee, gaps::Reason::computed_library);
  }
  return call(callee, std::move(arguments));
}

// An unknown result that has no reason of its own takes that of its last unknown operand.
Value Interpreter::evaluate(const Node* expression) {
  if (expression == nullptr || !take_step()) {
    return nullptr;
  }
  const auto nested = budget_.nest();
  Unknown* const earlier = std::exchange(unknown_operand_, nullptr);
  Value value = evaluate_node(*expression);
  if (Text* partial = as<Text>(value);
      partial != nullptr && partial->is_partial && partial->reason == nullptr) {
    partial->reason = unknown_operand_;
  } else if (value == nullptr && value.reason() == nullptr) {
    value = unknown_operand_ != nullptr ? unknown_operand_ : unknown(gaps::Cause::computed);
  }
  unknown_operand_ = reason_of(value) != nullptr ? reason_of(value) : earlier;
  return value;
}

Value Interpreter::evaluate_node(const Node& node) {
  switch (node.kind) {
    case Syntax::name:
      return look_up(node.text);
    case Syntax::string:
    case Syntax::bytes:
      return make<Text>(node.kind == Syntax::string ? Kind::string : Kind::bytes, node.text);
    case Syntax::number:
      return integer_in(node.text) ? integer(*integer_in(node.text)) : nullptr;
    case Syntax::constant:
      return node.text == "None" ? none() : node.text == "..." ? something() : boolean(node.text == "True");
    case Syntax::formatted_string:
      return evaluate_formatted(node);
    case Syntax::tuple:
    case Syntax::list:
    case Syntax::set:
    case Syntax::dict:
      return evaluate_collection(node);
    case Syntax::attribute:
      return evaluate_attribute(node);
    case Syntax::subscript:
      return evaluate_subscript(node);
    case Syntax::call:
      return evaluate_call(node);
    case Syntax::unary: {
      Value operand = evaluate(ast::value_of(node));
      if (node.text != "not") {
        return operate(node.text == "~" ? "^" : node.text, integer(node.text == "~" ? -1 : 0), operand);
      }
      const Truth truth = truth_of(operand);
      return truth ? boolean(!*truth) : nullptr;
    }
    case Syntax::binary: {
      const ast::Binary parts(node);
      Value left = evaluate(parts.left);
      return operate(node.text, left, evaluate(parts.right));
    }
    case Syntax::boolean:
      return evaluate_boolean(node, 0);
    case Syntax::comparison:
      return evaluate_comparison(node);
    case Syntax::conditional: {
      std::optional<Value> result;
      const auto take = [&](const Node* choice) {
        if (Value value = evaluate(choice); flow_.is_alive) {
          result = result ? either_of(*result, value) : value;
        }
      };
      const ast::If parts(node);
      Value test = evaluate(parts.test);
      flow_.branch_on(
          truth_of(test), [&] { take(parts.body); }, [&] { take(parts.orelse); }, reason_of(test));
      return result.value_or(nullptr);
    }
    case Syntax::lambda:
      return define_function(node);
    case Syntax::named: {
      const ast::AugmentedAssign parts(node);
      Value value = evaluate(parts.value);
      assign(*parts.target, value);
      return value;
    }
    case Syntax::yield:
    case Syntax::yield_from:
      if (Value value = ast::value_of(node) != nullptr ? evaluate(ast::value_of(node)) : none();
          flow_.frame->on_yield != nullptr && flow_.is_alive) {
        node.kind == Syntax::yield ? (*flow_.frame->on_yield)(value)
                                   : for_each(value, *flow_.frame->on_yield);
      }
      return nullptr;
    case Syntax::list_comprehension:
    case Syntax::set_comprehension:
    case Syntax::dict_comprehension:
    case Syntax::generator:
      return evaluate_comprehension(node);
    default:
      return nullptr;
  }
}

}  // namespace elfcheck::python
