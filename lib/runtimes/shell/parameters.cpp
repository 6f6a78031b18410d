// `${…}` in all its forms.
#include <cctype>

#include "shell/interpreter.hpp"
#include "shell/patterns.hpp"

namespace elfcheck::shell {

Interpreter::Values Interpreter::values_of(const Part& part) {
  std::string name = part.text;
  const std::string_view subscript = part.subscript.empty() ? "" : plain_text(part.subscript[0]);
  const bool is_all = subscript == "@" || subscript == "*";
  if (part.prefix == '!' && !is_all) {
    name = part.subscript.empty() && part.operation != "*" && part.operation != "@"
               ? look_up(name).value_or("")
               : "";
    if (!is_name(name) && !integer_in(name)) {
      return {{unknown()}};
    }
  }
  if (name == "@" || name == "*") {
    spend(join(state_.arguments, " ").size());
    return {state_.arguments, name[0]};
  }
  const auto found = state_.variables.find(name);
  if (part.subscript.empty() || found == state_.variables.end()) {
    const std::optional<std::string> value = look_up(name);
    const bool is_first = part.subscript.empty() || is_all || subscript == "0";
    return {!value ? Words()
                   : Words{is_first && part.prefix != '!' ? *value
                           : part.subscript.empty()       ? *value
                                                          : unknown()},
            is_all ? subscript[0] : '\0'};
  }
  const Variable variable = found->second;
  spend(join(variable.values(), " ").size() + variable.elements.size() * 100);
  // An element that is not known may be several, or stand for a key that is not known.
  const bool is_vague = !are_known(variable.values());
  if (!is_all) {
    const std::optional<Variable::Key> key = key_of(name, part.subscript[0]);
    const auto element = key ? variable.elements.find(*key) : variable.elements.end();
    return {!key || is_vague                     ? Words{unknown()}
            : element == variable.elements.end() ? Words()
                                                 : Words{element->second}};
  }
  // bash lists an associative array in the order of its hashes.
  if ((variable.is_associative && variable.elements.size() > 1 && part.prefix != '#') ||
      (is_vague && part.prefix == '!')) {
    return {{unknown()}, subscript[0]};
  }
  Values values{.spread = subscript[0]};
  for (const auto& [key, element] : variable.elements) {
    values.items.push_back(part.prefix != '!'        ? element
                           : variable.is_associative ? key.second
                                                     : std::to_string(key.first));
  }
  return values;
}

void Interpreter::add_values(Fields& fields, const Part& part, const Values& values) {
  if (values.spread == '\0' || !fields.splits() || (values.spread == '*' && part.is_quoted)) {
    const std::string between = values.spread == '*' || !is_bash() ? separators().substr(0, 1) : " ";
    fields.add_result(join(values.items, between), part.is_quoted);
    return;
  }
  for (std::size_t i = 0; i < values.items.size(); ++i) {
    if (i > 0) {
      fields.end_field();
    }
    fields.add_result(values.items[i], part.is_quoted);
  }
}

/// For the operations -, =, ? and +.
void Interpreter::expand_default(Fields& fields, const Part& part, const Values& values) {
  const char sign = part.operation.back();
  const std::string all = join(values.items, " ");
  // A value that is not known may be that of a variable which only some ways have set.
  const Truth is_absent = values.items.empty()                         ? Truth(true)
                          : part.operation[0] == ':' || !is_known(all) ? is_empty(all)
                                                                       : false;
  const Word operand = with_home(part.operands[0], false);
  if (!is_absent) {
    if (sign == '+' && is_search_path(part.text)) {
      expand_into(fields, operand, true);
    }
    fields.add_result(sign == '+' ? unknown() : all, part.is_quoted);
  } else if (*is_absent == (sign == '+')) {
    add_values(fields, part, sign == '+' ? Values() : values);
  } else if (sign == '?') {
    abort(Stop::Kind::refusal, part.text);
  } else if (sign == '=') {
    const std::string value = expand_whole(operand);
    assign(part.text, value);
    fields.add_result(value, part.is_quoted);
  } else {
    fields.add_result("", part.is_quoted && (operand.empty() || operand[0].kind != Part::Kind::parameter));
    expand_into(fields, operand, true);
  }
}

void Interpreter::slice(const Part& part, Values& values) {
  const std::optional<std::int64_t> offset = calculate(expand_whole(part.operands[0]));
  const std::optional<std::int64_t> length =
      part.operands.size() > 1 ? calculate(expand_whole(part.operands[1])) : INT32_MAX;
  if (values.spread != '\0' && !is_bash()) {
    // busybox cuts the list as one text and splits it again, so more than one word may come of it.
    values.items = {unknown(), unknown()};
    return;
  }
  if (!offset || !length || !are_known(values.items)) {
    values.items = {unknown()};
    return;
  }
  if (part.text == "@" || part.text == "*") {
    values.items.insert(values.items.begin(), setting_.name);
  }
  const std::int64_t size = values.spread != '\0'  ? std::ssize(values.items)
                            : values.items.empty() ? 0
                                                   : std::ssize(values.items[0]);
  const std::int64_t first = *offset < -size ? size : *offset < 0 ? size + *offset : std::min(*offset, size);
  const std::int64_t last = *length < 0 ? size + *length : first + std::min(*length, size - first);
  if (last < first) {
    values.items = {unknown()};
  } else if (values.spread != '\0') {
    values.items = Words(values.items.begin() + first, values.items.begin() + last);
  } else if (size > 0) {
    values.items[0] = values.items[0].substr(first, last - first);
  }
}

void Interpreter::edit(const Part& part, Values& values) {
  const std::string& operation = part.operation;
  const std::string pattern = expand_pattern(part.operands[0]);
  const std::string replacement = part.operands.size() > 1 ? expand_whole(part.operands[1]) : "";
  for (std::string& item : values.items) {
    if (!spend(cost_of_editing(item, operation, pattern)) || operation == "@" || operation == "*") {
      item = unknown();
    } else if (operation[0] == '/') {
      item = replaced(item, operation, pattern, replacement, dialect());
    } else if (operation[0] == '#' || operation[0] == '%') {
      item = trimmed(item, operation, pattern, dialect());
    } else {
      const auto end = operation.size() == 2 || item.empty() ? item.end() : item.begin() + 1;
      std::transform(item.begin(), end, item.begin(), [&](unsigned char c) {
        return static_cast<char>(operation[0] == '^' ? std::toupper(c) : std::tolower(c));
      });
      item = pattern.empty() ? item : unknown();
    }
  }
}

void Interpreter::expand_parameter(Fields& fields, const Part& part) {
  Values values = values_of(part);
  const std::string& operation = part.operation;
  if (!operation.empty() && contains("-=?+", operation.substr(operation.size() - 1))) {
    expand_default(fields, part, values);
    return;
  }
  const bool counts_nothing =
      part.prefix == '#' && !part.subscript.empty() && !state_.variables.contains(part.text);
  if (values.items.empty() && (values.spread == '\0' || counts_nothing) && is_on("nounset")) {
    abort(Stop::Kind::unset_variable, part.text);
  }
  if (const auto found = state_.variables.find(part.text);
      found != state_.variables.end() && found->second.may_be_unset && is_on("nounset")) {
    give_up(gaps::Reason::script_may_stop);
  }
  if (part.prefix == '#') {
    const std::string all = join(values.items, " ");
    // A length in characters depends on the locale.
    const bool is_told =
        is_known(all) && (values.spread != '\0' ? is_bash() : std::ranges::all_of(all, [](unsigned char c) {
          return c < 0x80;
        }));
    values = {
        {is_told ? std::to_string(values.spread != '\0' ? values.items.size() : all.size()) : unknown()}};
  } else if (operation == ":") {
    slice(part, values);
  } else if (!operation.empty()) {
    edit(part, values);
  }
  add_values(fields, part, values);
}

}  // namespace elfcheck::shell
