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
  for (const Namespace* scope = frame_->locals; scope != nullptr; scope = scope->outer) {
    // The names of a class are not in scope in its methods.
    if (const Value* value =
            scope->kind == Kind::class_ && scope != frame_->locals ? nullptr : scope->names.find(name)) {
      return *value;
    }
  }
  if (name == kWithheldName) {
    return nullptr;
  }
  constexpr std::array<std::string_view, 9> kGivenByPython{"__annotations__", "__builtins__", "__cached__",
                                                           "__class__",       "__debug__",    "__doc__",
                                                           "__loader__",      "__module__",   "__qualname__"};
  if (Value value = builtin(name); value != nullptr || frame_->unit->globals->may_have_more() ||
                                   std::ranges::count(kGivenByPython, name) != 0) {
    return value;
  }
  const std::string message = "name '" + std::string(name) + "' is not defined";
  return skipped_bindings_.contains(name) ? fail_after_load("NameError", message)
                                          : fail("NameError", message);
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
      for_each(evaluate((*item)[0]), [&](Value each) { insert(*made, kMaxItems, each); });
    } else {
      insert(*made, kMaxItems, evaluate(item));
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
      const Scoped depth(depth_, depth_ + 1);
      branch_on(
          take_step() ? std::nullopt : Truth(false), [&] { rest = evaluate_boolean(expression, operand); },
          [] {});
      // `unknown and False` is false either way. Only a bool keeps that from passing for a known value.
      return is(rest, Kind::boolean) && truth_of(rest) == stops_at ? rest : nullptr;
    }
  }
  return value;
}

Value Interpreter::evaluate_comparison(const Node& expression) {
  Value left = evaluate(expression[0]);
  Truth all = true;
  for (const Node* comparand : expression.children.subspan(1)) {
    Value right = evaluate((*comparand)[0]);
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
  const std::size_t mark = raised_.size();
  produce([&](Value item) { insert(*made, kMaxItems, item); });
  if (is_idle_too_long()) {
    forget_contents(made);
  }
  if (std::vector<Raised> flying = take_raised(mark); !std::exchange(is_alive_, true)) {
    raised_at_end_[made] = std::move(flying);
  }
  return made;
}

void Interpreter::resume_generator(const Sequence& generator) {
  if (const auto waiting = raised_at_end_.find(&generator); waiting != raised_at_end_.end() && is_alive_) {
    std::ranges::copy(waiting->second, std::back_inserter(raised_));
    is_alive_ = waiting->second.empty();
  }
}

void Interpreter::run_clauses(const Node& expression, std::size_t clause, const Code& emit) {
  const Scoped depth(depth_, depth_ + 1);
  if (!take_step()) {
    return;
  }
  if (clause == expression.children.size()) {
    emit();
    return;
  }
  const Node& own = *expression[clause];
  for_each(evaluate(own[1]), [&](Value item) {
    assign(*own[0], item);
    Truth passes = true;
    for (std::size_t i = 2; i < own.children.size() && passes != false; ++i) {
      const Truth one = truth_of(evaluate(own[i]));
      passes = one == true ? passes : one;
    }
    branch_on(passes, [&] { run_clauses(expression, clause + 1, emit); }, [] {});
  });
}

Value Interpreter::evaluate_comprehension(const Node& expression) {
  Namespace* const around = frame_->locals;
  const Scoped locals(frame_->locals, space(Kind::locals, {}, around));
  if (around->kind == Kind::class_) {
    for (const Bindings::Entry& entry : around->names.entries()) {
      frame_->locals->names.set(entry.name, entry.value);
    }
    spend(around->names.entries().size());
  }
  Value made =
      collect([&](const auto& emit) { run_clauses(expression, 1, [&] { emit(evaluate(expression[0])); }); });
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
    Value value = evaluate((*piece)[0]);
    const std::string_view format =
        (*piece)[1] == nullptr ? "" : text_of(evaluate((*piece)[1])).value_or("?");
    pieces.push_back(
        to_text(format.empty() || format == "d" || format == "s" ? value : nullptr, piece->variant == 'r'));
  }
  return expression.variant == 0 ? concatenate(pieces) : nullptr;
}

Value Interpreter::evaluate_subscript(const Node& expression) {
  Value container = evaluate(expression[0]);
  // A subscripted class is mostly an annotation, whose arguments load nothing.
  if (is(container, Kind::class_) || is(container, Kind::native) || is(container, Kind::something)) {
    return is(container, Kind::class_) && as<Namespace>(container)->bases->items.empty() ? container
                                                                                         : nullptr;
  }
  if (const Node& index = *expression[1]; index.kind == Syntax::slice) {
    Values bounds;
    std::ranges::transform(index.children, std::back_inserter(bounds),
                           [&](const Node* bound) { return bound != nullptr ? evaluate(bound) : none(); });
    return slice(container, bounds);
  }
  const std::optional<Value> item = find_item(container, evaluate(expression[1]));
  return item ? *item
              : fail(as<Sequence>(container) != nullptr || as<Text>(container) != nullptr ? "IndexError"
                                                                                          : "KeyError");
}

Value Interpreter::evaluate(const Node* expression) {
  if (expression == nullptr || !take_step()) {
    return nullptr;
  }
  const Node& node = *expression;
  const Scoped depth(depth_, depth_ + 1);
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
      return attribute(evaluate(node[0]), node.text);
    case Syntax::subscript:
      return evaluate_subscript(node);
    case Syntax::call: {
      Value callee = evaluate(node[0]);
      Arguments arguments = evaluate_arguments(node, 1);
      frame_->line = node.line;
      if (callee == nullptr && is_alive_ && node[0]->kind == Syntax::attribute &&
          (node[0]->text == "load_library" || node[0]->text == "dlopen" || node[0]->text == "LoadLibrary")) {
        give_up(gaps::Reason::computed_library);
      }
      return call(callee, std::move(arguments));
    }
    case Syntax::unary: {
      Value operand = evaluate(node[0]);
      if (node.text != "not") {
        return operate(node.text == "~" ? "^" : node.text, integer(node.text == "~" ? -1 : 0), operand);
      }
      const Truth truth = truth_of(operand);
      return truth ? boolean(!*truth) : nullptr;
    }
    case Syntax::binary: {
      Value left = evaluate(node[0]);
      return operate(node.text, left, evaluate(node[1]));
    }
    case Syntax::boolean:
      return evaluate_boolean(node, 0);
    case Syntax::comparison:
      return evaluate_comparison(node);
    case Syntax::conditional: {
      std::optional<Value> result;
      const auto take = [&](const Node* choice) {
        if (Value value = evaluate(choice); is_alive_) {
          result = result ? either_of(*result, value) : value;
        }
      };
      branch_on(truth_of(evaluate(node[0])), [&] { take(node[1]); }, [&] { take(node[2]); });
      return result.value_or(nullptr);
    }
    case Syntax::lambda:
      return define_function(node);
    case Syntax::named: {
      Value value = evaluate(node[1]);
      assign(*node[0], value);
      return value;
    }
    case Syntax::yield:
    case Syntax::yield_from:
      if (Value value = node[0] != nullptr ? evaluate(node[0]) : none();
          frame_->on_yield != nullptr && is_alive_) {
        node.kind == Syntax::yield ? (*frame_->on_yield)(value) : for_each(value, *frame_->on_yield);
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
