// The methods of str and bytes.
#include <algorithm>

#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

constexpr std::string_view kSpaces = " \t\n\r\f\v";
constexpr std::size_t kNowhere = std::string_view::npos;

/// Runs `Code` on the object's text, and gives an unknown value unless that and `Count` arguments are known.
template <auto Code, std::size_t Count = 0>
Value on_text(Interpreter& python, const Arguments& arguments) {
  for (std::size_t i = 0; i <= Count; ++i) {
    if (!text_of(arguments[i])) {
      return nullptr;
    }
  }
  python.spend(text_of(arguments[0])->size() / 32);
  return arguments.is_open ? nullptr : Code(python, *text_of(arguments[0]), arguments);
}

Value like_object(Interpreter& python, const Arguments& arguments, std::string_view text) {
  return python.text(text, arguments[0]->kind);
}

Value list_like_object(Interpreter& python, const Arguments& arguments,
                       const std::vector<std::string_view>& pieces, Kind kind = Kind::list) {
  if (pieces.size() > Interpreter::kMaxItems) {
    return nullptr;
  }
  Values items;
  std::ranges::transform(pieces, std::back_inserter(items),
                         [&](std::string_view piece) { return like_object(python, arguments, piece); });
  return python.sequence(kind, items);
}

template <bool AtStart>
Value has_affix(Interpreter& python, std::string_view text, const Arguments& arguments) {
  const Sequence* several = exact_sequence(arguments[1]);
  for (Value affix :
       several != nullptr ? Values(several->items.begin(), several->items.end()) : Values{arguments[1]}) {
    if (!text_of(affix) || arguments.size() != 2) {
      return nullptr;
    }
    python.spend(1);
    if (AtStart ? text.starts_with(*text_of(affix)) : text.ends_with(*text_of(affix))) {
      return python.boolean(true);
    }
  }
  return python.boolean(false);
}

template <bool AtStart>
Value without_affix(Interpreter& python, std::string_view text, const Arguments& arguments) {
  const std::string_view affix = *text_of(arguments[1]);
  const bool has_it = AtStart ? text.starts_with(affix) : text.ends_with(affix);
  return has_it ? like_object(python, arguments,
                              text.substr(AtStart ? affix.size() : 0, text.size() - affix.size()))
                : arguments[0];
}

template <bool Upper>
Value in_case(Interpreter& python, std::string_view text, const Arguments& arguments) {
  std::string changed = to_lower(text);
  for (char& c : changed) {
    c = Upper && c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  return is_ascii(text) ? like_object(python, arguments, changed) : nullptr;
}

template <bool Left, bool Right>
Value strip(Interpreter& python, const Arguments& arguments) {
  const Text* text = as<Text>(arguments[0]);
  const std::optional<std::string_view> unwanted = arguments.size() < 2 ? kSpaces : text_of(arguments[1]);
  if (text == nullptr || !unwanted || unwanted->size() > Interpreter::kMaxItems || !is_ascii(*unwanted)) {
    return nullptr;
  }
  std::string_view rest = text->text;
  python.spend(rest.size() / 32);
  rest.remove_prefix(Left ? std::min(rest.find_first_not_of(*unwanted), rest.size()) : 0);
  return python.text(Right ? rest.substr(0, rest.find_last_not_of(*unwanted) + 1) : rest, text->kind,
                     text->is_partial);
}

std::vector<std::string_view> cut_at(std::string_view text, std::string_view separator, std::int64_t limit,
                                     bool from_left) {
  std::vector<std::string_view> pieces;
  for (; limit != 0 && pieces.size() <= Interpreter::kMaxItems; --limit) {
    const std::size_t at = from_left ? text.find(separator) : text.rfind(separator);
    if (at == kNowhere) {
      break;
    }
    const std::array sides{text.substr(0, at), text.substr(at + separator.size())};
    pieces.push_back(sides.at(from_left ? 0 : 1));
    text = sides.at(from_left ? 1 : 0);
  }
  pieces.push_back(text);
  if (!from_left) {
    std::ranges::reverse(pieces);
  }
  return pieces;
}

bool is_separator(std::optional<std::string_view> text) {
  return text && !text->empty() && text->size() <= Interpreter::kMaxSoughtSize;
}

template <bool FromLeft>
Value split_text(Interpreter& python, std::string_view text, const Arguments& arguments) {
  const std::optional<std::int64_t> limit =
      integer_of(arguments.given(2, "maxsplit").value_or(python.integer(-1)));
  Value separator = arguments.given(1, "sep").value_or(python.none());
  if (separator == python.none() && limit == -1) {
    std::vector<std::string_view> words = split(text, kSpaces);
    std::erase(words, "");
    return list_like_object(python, arguments, words);
  }
  return limit && is_separator(text_of(separator))
             ? list_like_object(python, arguments, cut_at(text, *text_of(separator), *limit, FromLeft))
             : nullptr;
}

Value split_lines(Interpreter& python, std::string_view text, const Arguments& arguments) {
  return list_like_object(python, arguments,
                          split(text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0)), "\n"));
}

template <bool FromLeft>
Value partition(Interpreter& python, std::string_view text, const Arguments& arguments) {
  if (!is_separator(text_of(arguments[1]))) {
    return nullptr;
  }
  std::vector<std::string_view> pieces = cut_at(text, *text_of(arguments[1]), 1, FromLeft);
  if (pieces.size() == 2) {
    pieces.insert(pieces.begin() + 1, *text_of(arguments[1]));
  } else {
    pieces.insert(FromLeft ? pieces.end() : pieces.begin(), 2, "");
  }
  return list_like_object(python, arguments, pieces, Kind::tuple);
}

Value replace(Interpreter& python, std::string_view text, const Arguments& arguments) {
  const std::optional<std::int64_t> limit =
      integer_of(arguments.given(3, "count").value_or(python.integer(-1)));
  const Sequence* pieces = limit && is_separator(text_of(arguments[1]))
                               ? exact_sequence(list_like_object(
                                     python, arguments, cut_at(text, *text_of(arguments[1]), *limit, true)))
                               : nullptr;
  return pieces == nullptr ? nullptr
                           : python.concatenate({pieces->items.begin(), pieces->items.end()},
                                                *text_of(arguments[2]), arguments[0]->kind);
}

template <bool FromLeft>
Value find(Interpreter& python, std::string_view text, const Arguments& arguments) {
  if (arguments.size() != 2 || !is_separator(text_of(arguments[1])) || !is_ascii(text)) {
    return nullptr;
  }
  return python.integer(static_cast<std::int64_t>(FromLeft ? text.find(*text_of(arguments[1]))
                                                           : text.rfind(*text_of(arguments[1]))));
}

Value translate(Interpreter& python, std::string_view text, const Arguments& arguments) {
  if (!is_ascii(text) || text.size() > Interpreter::kMaxSoughtSize) {
    return nullptr;
  }
  Values pieces;
  for (const char& c : text) {
    const std::optional<Value> other = python.find_item(arguments[1], python.integer(c));
    pieces.push_back(!other ? python.text({&c, 1}) : *other == python.none() ? python.text("") : *other);
  }
  return python.concatenate(pieces);
}

Value is_number(Interpreter& python, std::string_view text, const Arguments& /*arguments*/) {
  return is_ascii(text) ? python.boolean(!text.empty() && std::ranges::all_of(text, is_digit)) : nullptr;
}

Value count(Interpreter& python, std::string_view text, const Arguments& arguments) {
  if (arguments.size() != 2 || !is_separator(text_of(arguments[1]))) {
    return nullptr;
  }
  const std::size_t pieces = cut_at(text, *text_of(arguments[1]), -1, true).size();
  return pieces > Interpreter::kMaxItems ? nullptr : python.integer(static_cast<std::int64_t>(pieces) - 1);
}

template <Kind To>
Value convert(Interpreter& python, std::string_view text, const Arguments& /*arguments*/) {
  return python.text(text, To);
}

Value join_texts(Interpreter& python, std::string_view separator, const Arguments& arguments) {
  const Sequence* items = python.items_of(arguments[1]);
  Values pieces(items->items.begin(), items->items.end());
  if (!items->is_exact()) {
    pieces.push_back(nullptr);
  }
  return python.concatenate(pieces, separator, arguments[0]->kind);
}

Value format_field(Interpreter& python, std::string_view field, const Arguments& arguments,
                   std::size_t& next) {
  const std::string_view name = field.substr(0, field.find_first_of("!:"));
  const std::string_view manner = field.substr(name.size());
  const std::string_view head = name.substr(0, name.find('.'));
  const std::size_t index = head.empty()                            ? ++next
                            : head.size() == 1 && is_digit(head[0]) ? head[0] - '0' + 1
                                                                    : kNowhere;
  Value value = arguments.given(index, head).value_or(nullptr);
  if (head != name) {
    value = python.find_attribute(value, name.substr(head.size() + 1)).value_or(nullptr);
  }
  const bool is_plain =
      manner.empty() || manner == "!r" || manner == "!s" || manner == ":s" || manner == ":d";
  return python.to_text(is_plain ? value : nullptr, manner == "!r");
}

Value format_with_braces(Interpreter& python, std::string_view format, const Arguments& arguments) {
  Values pieces;
  std::size_t next = 0;
  while (!format.empty() && pieces.size() < Interpreter::kMaxItems) {
    const std::size_t brace = std::min(format.find_first_of("{}"), format.size());
    const bool is_doubled = brace + 1 < format.size() && format[brace + 1] == format[brace];
    pieces.push_back(python.text(format.substr(0, brace + (is_doubled ? 1 : 0))));
    const std::size_t end = is_doubled ? brace + 1 : format.find('}', brace);
    if (!is_doubled && end != kNowhere) {
      pieces.push_back(format_field(python, format.substr(brace + 1, end - brace - 1), arguments, next));
    }
    format = end == kNowhere ? "" : format.substr(end + 1);
  }
  return format.empty() ? python.concatenate(pieces) : nullptr;
}

constexpr auto kTextNatives = std::to_array<NativeEntry>({
    {"str.startswith", on_text<has_affix<true>>},
    {"str.endswith", on_text<has_affix<false>>},
    {"str.removeprefix", on_text<without_affix<true>, 1>},
    {"str.removesuffix", on_text<without_affix<false>, 1>},
    {"str.lower", on_text<in_case<false>>},
    {"str.casefold", on_text<in_case<false>>},
    {"str.upper", on_text<in_case<true>>},
    {"str.strip", strip<true, true>},
    {"str.lstrip", strip<true, false>},
    {"str.rstrip", strip<false, true>},
    {"str.split", on_text<split_text<true>>},
    {"str.rsplit", on_text<split_text<false>>},
    {"str.splitlines", on_text<split_lines>},
    {"str.partition", on_text<partition<true>, 1>},
    {"str.rpartition", on_text<partition<false>, 1>},
    {"str.replace", on_text<replace, 2>},
    {"str.find", on_text<find<true>, 1>},
    {"str.rfind", on_text<find<false>, 1>},
    {"str.count", on_text<count, 1>},
    {"str.translate", on_text<translate>},
    {"str.isdigit", on_text<is_number>},
    {"str.encode", on_text<convert<Kind::bytes>>},
    {"str.decode", on_text<convert<Kind::string>>},
    {"str.join", on_text<join_texts>},
    {"str.format", on_text<format_with_braces>},
});

}  // namespace

Natives text_natives() { return kTextNatives; }

Value format_with_percent(Interpreter& python, std::string_view format, Value operand) {
  const bool is_tuple = is(operand, Kind::tuple);
  Values pieces;
  std::int64_t next = 0;
  for (std::size_t at = format.find('%'); at != kNowhere; at = format.find('%')) {
    pieces.push_back(python.text(format.substr(0, at)));
    format.remove_prefix(at + 1);
    const std::size_t key_size = format.starts_with('(') ? format.find(')') + 1 : 0;
    const std::size_t letter = format.find_first_not_of("#0123456789-+ .*", key_size);
    if (letter == kNowhere || pieces.size() > Interpreter::kMaxItems) {
      return nullptr;
    }
    if (format[letter] == '%') {
      pieces.push_back(python.text("%"));
    } else {
      Value key = key_size != 0 ? python.text(format.substr(1, key_size - 2)) : python.integer(next++);
      Value value = key_size != 0 || is_tuple ? python.find_item(operand, key).value_or(nullptr) : operand;
      const bool is_plain = letter == key_size && contains("srdi", format.substr(letter, 1));
      pieces.push_back(python.to_text(is_plain ? value : nullptr, format[letter] == 'r'));
    }
    format.remove_prefix(letter + 1);
  }
  pieces.push_back(python.text(format));
  return python.concatenate(pieces);
}

}  // namespace elfcheck::python
