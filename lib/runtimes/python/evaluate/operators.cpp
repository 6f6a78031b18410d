// Operators, conversions, and the items of containers.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"
#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

// A dict is searched in order, unless all its keys are strings. The lazy top module of transformers has a
// table of some thousands of names.
constexpr std::size_t kMaxEntries = 256;
constexpr std::size_t kMaxIndexedEntries = 16'384;
constexpr std::size_t kMaxUnindexedEntries = 32;

std::optional<std::string_view> string_of(Value value) {
  return is(value, Kind::string) ? text_of(value) : std::nullopt;
}

std::optional<std::int64_t> calculate(std::string_view symbol, std::int64_t left, std::int64_t right) {
  constexpr int kMaxShift = 62;
  std::int64_t result = 0;
  if (symbol == "+" || symbol == "-" || symbol == "*") {
    const bool overflows = symbol == "+"   ? __builtin_add_overflow(left, right, &result)
                           : symbol == "-" ? __builtin_sub_overflow(left, right, &result)
                                           : __builtin_mul_overflow(left, right, &result);
    return overflows ? std::nullopt : std::optional(result);
  }
  if (symbol == "|" || symbol == "&" || symbol == "^") {
    return symbol == "|" ? left | right : symbol == "&" ? left & right : left ^ right;
  }
  if ((symbol == "//" || symbol == "%") && left >= 0 && right > 0) {
    return symbol == "%" ? left % right : left / right;
  }
  if (right < 0 || right > kMaxShift) {
    return std::nullopt;
  }
  if (symbol == ">>") {
    return left >> right;
  }
  return symbol == "<<" || (symbol == "**" && left == 2)
             ? calculate("*", symbol == "**" ? 1 : left, std::int64_t{1} << right)
             : std::nullopt;
}

}  // namespace

Truth Interpreter::truth_of(Value value) {
  if (value == nullptr) {
    return std::nullopt;
  }
  if (const NamesView* view = as<NamesView>(value)) {
    return view->space->names.entries().empty() ? std::nullopt : Truth(true);
  }
  if (const Text* text = as<Text>(value)) {
    return text->is_partial
               ? (text->text.size() > std::string_view("…").size() && !text->text.starts_with("……")
                      ? Truth(true)
                      : std::nullopt)
               : Truth(!text->text.empty());
  }
  if (const Sequence* items = as<Sequence>(value); items != nullptr && value->kind != Kind::generator) {
    return items->is_exact() ? Truth(!items->items.empty()) : *items->sure > 0 ? Truth(true) : std::nullopt;
  }
  if (const Dict* entries = as<Dict>(value)) {
    return entries->is_exact ? Truth(!entries->entries.empty()) : std::nullopt;
  }
  if (value->kind == Kind::instance) {
    bool is_open = false;
    for (const std::string_view name : {"__bool__", "__len__"}) {
      if (find_in_class(*as<Namespace>(value)->outer, name, is_open)) {
        const std::optional<std::int64_t> result = integer_of(call(special_method(value, name), {}));
        return result ? Truth(*result != 0) : std::nullopt;
      }
    }
    return is_open ? std::nullopt : Truth(true);
  }
  return integer_of(value).value_or(value->kind == Kind::none ? 0 : 1) != 0;
}

Value Interpreter::concatenate(const Values& texts, std::string_view separator, Kind kind) {
  if (const std::optional<Value> each =
          std::ranges::all_of(texts,
                              [](Value piece) {
                                return text_of(piece) ||
                                       (is(piece, Kind::string) && as<Text>(piece)->options != nullptr);
                              })
              ? for_each_option(texts,
                                [&](const Values& chosen) { return concatenate(chosen, separator, kind); })
              : std::nullopt;
      each && *each != nullptr) {
    return *each;
  }
  std::string joined;
  bool is_partial = false;
  for (std::size_t i = 0; i < texts.size() && joined.size() <= kMaxTextSize; ++i) {
    const Text* piece = as<Text>(texts[i]);
    joined.append(i == 0 ? "" : separator).append(piece != nullptr ? piece->text : "…");
    is_partial = is_partial || piece == nullptr || piece->is_partial;
  }
  spend(joined.size() / 64);
  Text* whole = as<Text>(text(joined, kind, is_partial));
  if (whole != nullptr && std::ranges::any_of(texts, is_concealed)) {
    Values shown = texts;
    for (Value& piece : shown) {
      if (is_concealed(piece)) {
        piece = text(as<Text>(piece)->shown->text, kind, true);
      }
    }
    whole->shown = as<Text>(concatenate(shown, separator, kind));
    conceal(whole);
  }
  return whole;
}

Value Interpreter::to_text(Value value, bool as_repr, int depth) {
  if (const Text* plain = as<Text>(value); plain != nullptr && value->kind == Kind::string) {
    if (!as_repr) {
      return value;
    }
    const bool needs_escapes = plain->text.find_first_of("'\\\n") != std::string_view::npos;
    Text* quoted = as<Text>(concatenate({text("'"), value, text("'")}));
    if (quoted != nullptr && needs_escapes) {
      quoted->is_partial = true;
    }
    return quoted;
  }
  if (is(value, Kind::none) || is(value, Kind::boolean)) {
    return text(value == none() ? "None" : *truth_of(value) ? "True" : "False");
  }
  if (const std::optional<std::int64_t> number = integer_of(value)) {
    return text(std::to_string(*number));
  }
  if (const Sequence* items = exact_sequence(value); items != nullptr && depth < 2 &&
                                                     (is(value, Kind::list) || is(value, Kind::tuple)) &&
                                                     !budget_.is_idle_too_long()) {
    Values pieces;
    for (Value item : Values(items->items.begin(), items->items.end())) {
      pieces.push_back(to_text(item, true, depth + 1));
    }
    const bool is_list = is(value, Kind::list);
    return concatenate({text(is_list ? "[" : "("), concatenate(pieces, ", "),
                        text(is_list              ? "]"
                             : pieces.size() == 1 ? ",)"
                                                  : ")")});
  }
  Value made = call(special_method(value, as_repr ? "__repr__" : "__str__"), {});
  return is(made, Kind::string) ? made : text("…", Kind::string, true);
}

std::optional<std::string> Interpreter::path_of(Value value) {
  const std::optional<std::string_view> path =
      text_of(is(value, Kind::instance) ? call(special_method(value, "__fspath__"), {}) : value);
  return path && !contains(*path, std::string_view("\0", 1)) ? std::optional<std::string>(*path)
                                                             : std::nullopt;
}

Sequence* Interpreter::items_of(Value value) {
  value = is(value, Kind::instance) ? call(special_method(value, "__iter__"), {}) : value;
  if (Sequence* items = as<Sequence>(value)) {
    return items;
  }
  Values items;
  bool is_exact = false;
  if (const Dict* entries = as<Dict>(value)) {
    std::ranges::transform(entries->entries, std::back_inserter(items),
                           [](const auto& entry) { return entry.first; });
    is_exact = entries->is_exact;
  } else if (const std::optional<std::string_view> letters = text_of(value);
             letters && is(value, Kind::string) && letters->size() <= kMaxEntries && is_ascii(*letters)) {
    std::ranges::transform(*letters, std::back_inserter(items), [&](const char& c) {
      return is_concealed(value) ? conceal(text({&c, 1})) : text({&c, 1});
    });
    is_exact = true;
  }
  Sequence* made = sequence(Kind::list, items);
  made->sure = is_exact ? made->sure : 0;
  return made;
}

Truth Interpreter::is_in(Value item, Value container) {
  if (const std::optional<std::string_view> whole = text_of(container)) {
    spend(whole->size() / 256);
    return text_of(item) && text_of(item)->size() <= kMaxSoughtSize ? Truth(contains(*whole, *text_of(item)))
                                                                    : std::nullopt;
  }
  if (const NamesView* view = as<NamesView>(container); view != nullptr && text_of(item)) {
    return view->space->names.find(*text_of(item)) != nullptr ? Truth(true)
           : view->space->may_have_more()                     ? std::nullopt
                                                              : Truth(false);
  }
  if (is(container, Kind::instance)) {
    return truth_of(call(special_method(container, "__contains__"), {{item}}));
  }
  if (const Dict* entries = as<Dict>(container);
      entries != nullptr && entries->index != nullptr && string_of(item)) {
    return entries->index->contains(*string_of(item)) ? Truth(true)
           : entries->is_exact                        ? Truth(false)
                                                      : std::nullopt;
  }
  const Sequence* items = items_of(container);
  Truth found = items->is_exact() ? Truth(false) : std::nullopt;
  spend(items->items.size() / 8);
  // Long sets hold names, and each new one is compared with all.
  const std::optional<std::string_view> name = string_of(item);
  for (std::size_t i = 0; i < items->items.size() && found != true; ++i) {
    const Text* other = name && is(items->items[i], Kind::string) ? as<Text>(items->items[i]) : nullptr;
    const Truth same =
        other != nullptr && !other->is_partial ? other->text == *name : are_equal(item, items->items[i]);
    found = same == false ? found : i < items->sure.value_or(i + 1) ? same : std::nullopt;
  }
  return found;
}

std::optional<Value> Interpreter::find_item(Value container, Value key) {
  if (const Dict* entries = as<Dict>(container);
      entries != nullptr && entries->index != nullptr && string_of(key)) {
    if (const auto found = entries->index->find(*string_of(key)); found != entries->index->end()) {
      return entries->entries[found->second].second;
    }
    return entries->is_exact ? std::nullopt : std::optional<Value>(nullptr);
  }
  if (const Dict* entries = as<Dict>(container)) {
    bool is_absent = entries->is_exact;
    spend(entries->entries.size() / 16);
    for (const auto& [other, value] : entries->entries) {
      const Truth same = are_equal(key, other);
      if (same == true) {
        return value;
      }
      is_absent = is_absent && same == false;
    }
    return is_absent ? std::nullopt : std::optional<Value>(nullptr);
  }
  if (const NamesView* view = as<NamesView>(container); view != nullptr && text_of(key)) {
    const Value* value = view->space->names.find(*text_of(key));
    return value != nullptr               ? std::optional(*value)
           : view->space->may_have_more() ? std::optional<Value>(nullptr)
                                          : std::nullopt;
  }
  if (is(container, Kind::instance)) {
    return call(special_method(container, "__getitem__"), {{key}});
  }
  const Sequence* items =
      as<Sequence>(container) != nullptr || as<Text>(container) != nullptr ? items_of(container) : nullptr;
  if (items == nullptr || !integer_of(key)) {
    return nullptr;
  }
  const auto size = static_cast<std::int64_t>(items->sure.value_or(items->items.size()));
  const std::int64_t index =
      *integer_of(key) < 0 && items->is_exact() ? *integer_of(key) + size : *integer_of(key);
  return index >= 0 && index < size ? std::optional(items->items[index])
         : items->is_exact()        ? std::nullopt
                                    : std::optional<Value>(nullptr);
}

void Interpreter::set_entry(Dict& dict, Value key, std::optional<Value> value) {
  const std::optional<std::string_view> name = string_of(key);
  auto entry = dict.entries.end();
  if (dict.index == nullptr) {
    spend(dict.entries.size() / 16);
    entry = std::ranges::find_if(
        dict.entries, [&](const auto& each) { return are_equal(key, each.first).value_or(false); });
  } else if (const auto found = name ? dict.index->find(*name) : dict.index->end();
             found != dict.index->end()) {
    entry = dict.entries.begin() + static_cast<std::ptrdiff_t>(found->second);
  }
  const bool is_unsure = flow_.is_conditional(dict);
  const bool has_room = dict.index != nullptr
                            ? name && dict.entries.size() < kMaxIndexedEntries
                            : are_equal(key, key) == true && dict.entries.size() < kMaxEntries;
  if (entry != dict.entries.end() && (value || is_unsure)) {
    entry->second = !is_unsure ? *value : value ? either_of(entry->second, *value) : nullptr;
  } else if (entry != dict.entries.end()) {
    dict.entries.erase(entry);
    if (dict.index != nullptr) {
      index_keys(dict);
    }
  } else if (value && !is_unsure && has_room) {
    dict.entries.emplace_back(key, *value);
    if (dict.index != nullptr) {
      dict.index->emplace(*name, dict.entries.size() - 1);
    } else if (dict.entries.size() == kMaxUnindexedEntries &&
               std::ranges::all_of(dict.entries,
                                   [](const auto& each) { return string_of(each.first).has_value(); })) {
      index_keys(dict);
    }
  } else {
    dict.is_exact = false;
  }
}

void Interpreter::set_item(Value container, Value key, std::optional<Value> value) {
  if (Dict* entries = as<Dict>(container)) {
    set_entry(*entries, key, value);
  } else if (const NamesView* view = as<NamesView>(container); view != nullptr && text_of(key)) {
    flow_.bind(*view->space, *text_of(key), value);
  } else if (is(container, Kind::instance)) {
    call(special_method(container, value ? "__setitem__" : "__delitem__"),
         {value ? Values{key, *value} : Values{key}});
  } else if (Sequence* items = as<Sequence>(container)) {
    const std::optional<std::int64_t> index = integer_of(key);
    if (index && value && *index >= 0 && *index < std::ssize(items->items) && !flow_.is_conditional(*items)) {
      items->items[*index] = *value;
    } else {
      items->doubt_from(0);
    }
  } else {
    forget_contents(container);
  }
}

Value Interpreter::slice(Value container, const Values& bounds) {
  const std::optional<std::string_view> letters = text_of(container);
  const Sequence* items = exact_sequence(container);
  const std::int64_t step = bounds[2] == none() ? 1 : integer_of(bounds[2]).value_or(0);
  const bool is_whole = bounds[0] == none() && bounds[1] == none();
  if (const Sequence* doubtful = as<Sequence>(container);
      doubtful != nullptr && items == nullptr && is_whole && step == 1) {
    return call(builtin("list"), {{container}});
  }
  if ((items == nullptr && !letters) || (step != 1 && (step != -1 || !is_whole))) {
    return nullptr;
  }
  const std::int64_t size = letters ? std::ssize(*letters) : std::ssize(items->items);
  std::array<std::int64_t, 2> ends{0, size};
  for (std::size_t i = 0; i < 2; ++i) {
    const std::optional<std::int64_t> bound = bounds[i] == none() ? ends.at(i) : integer_of(bounds[i]);
    if (!bound) {
      return nullptr;
    }
    ends.at(i) = std::clamp<std::int64_t>(*bound < 0 ? *bound + size : *bound, i == 0 ? 0 : ends[0], size);
  }
  if (letters) {
    // Python counts characters, so only a cut whose counted part is ASCII is sure to be in the right place.
    const bool from_end = integer_of(bounds[0]).value_or(-1) < 0 && integer_of(bounds[1]).value_or(-1) < 0;
    spend(letters->size() / 64);
    if (!is_ascii(from_end ? letters->substr(ends[0] > 0 ? ends[0] : ends[1]) : *letters)) {
      return nullptr;
    }
    const std::string_view cut = letters->substr(ends[0], ends[1] - ends[0]);
    Value part =
        step == 1 ? text(cut, container->kind) : text(std::string(cut.rbegin(), cut.rend()), container->kind);
    return is_concealed(container) ? conceal(part) : part;
  }
  Sequence* part =
      sequence(container->kind, {items->items.begin() + ends[0], items->items.begin() + ends[1]});
  if (step == -1) {
    std::ranges::reverse(part->items);
  }
  return part;
}

Truth Interpreter::compare(std::string_view symbol, Value left, Value right) {
  const auto negated_if = [](bool negate, Truth truth) { return truth ? Truth(*truth != negate) : truth; };
  if (symbol == "in" || symbol == "not in") {
    return negated_if(symbol != "in", is_in(left, right));
  }
  if (symbol == "is" || symbol == "is not") {
    const auto has_identity = [](Value value) {
      return value != nullptr && !Text::has(value->kind) && value->kind != Kind::integer &&
             value->kind != Kind::something && value->kind != Kind::method && value->kind != Kind::names;
    };
    const bool is_known = left != nullptr && right != nullptr && (has_identity(left) || has_identity(right));
    return negated_if(symbol != "is", is_known ? Truth(left == right) : std::nullopt);
  }
  if (symbol == "==" || symbol == "!=") {
    Value method = right == none() ? nullptr : special_method(left, "__eq__");
    return negated_if(symbol != "==",
                      method != nullptr ? truth_of(call(method, {{right}})) : are_equal(left, right));
  }
  if (is(left, Kind::instance)) {
    const char* name = symbol == "<"    ? "__lt__"
                       : symbol == "<=" ? "__le__"
                       : symbol == ">"  ? "__gt__"
                                        : "__ge__";
    Value result = call(special_method(left, name), {{right}});
    // NotImplemented would hand the question to the other side.
    return is(result, Kind::boolean) ? truth_of(result) : std::nullopt;
  }
  const std::optional<int> order = order_of(left, right);
  return order ? Truth(contains(symbol, *order < 0 ? "<" : *order > 0 ? ">" : "=")) : std::nullopt;
}

Value Interpreter::operate_on_sequences(std::string_view symbol, Sequence& left, Value right) {
  if (symbol != "+" && symbol != "|") {
    return nullptr;
  }
  const Sequence* more = items_of(right);
  Values items(left.items.begin(), left.items.end());
  items.insert(items.end(), more->items.begin(), more->items.end());
  Sequence* made = sequence(left.kind, items);
  if (left.sure || more->sure) {
    made->doubt_from(std::min(left.sure ? *left.sure : left.items.size() + *more->sure, made->items.size()));
  }
  return made;
}

Value Interpreter::operate(std::string_view symbol, Value left, Value right) {
  if (integer_of(left) && integer_of(right)) {
    const std::optional<std::int64_t> result = calculate(symbol, *integer_of(left), *integer_of(right));
    const bool is_logic =
        is(left, Kind::boolean) && is(right, Kind::boolean) && (symbol == "|" || symbol == "&");
    return !result ? nullptr : is_logic ? boolean(*result != 0) : integer(*result);
  }
  if (is(left, Kind::instance) || is(right, Kind::instance)) {
    if (symbol == "/") {
      return is(left, Kind::instance) ? call(special_method(left, "__truediv__"), {{right}})
                                      : call(special_method(right, "__rtruediv__"), {{left}});
    }
    if (symbol == "+") {
      return call(special_method(left, "__add__"), {{right}});
    }
    if (symbol != "%") {
      return nullptr;
    }
  }
  if (symbol == "%" && text_of(left)) {
    Value formatted = format_with_percent(*this, *text_of(left), right);
    return is_concealed(left) ? conceal(formatted) : formatted;
  }
  if (const Text* piece = as<Text>(left) != nullptr ? as<Text>(left) : as<Text>(right);
      piece != nullptr && symbol == "+") {
    return left == none() || right == none() ? fail_after_load("TypeError", "")
                                             : concatenate({left, right}, "", piece->kind);
  }
  // As `sys.path.extend(is_missing * [folder])`.
  if (const Sequence* list = exact_sequence(right);
      list != nullptr && symbol == "*" && is(left, Kind::boolean)) {
    return sequence(list->kind,
                    truth_of(left) == true ? Values(list->items.begin(), list->items.end()) : Values());
  }
  Sequence* items = as<Sequence>(left);
  return items != nullptr ? operate_on_sequences(symbol, *items, right) : nullptr;
}

}  // namespace elfcheck::python
