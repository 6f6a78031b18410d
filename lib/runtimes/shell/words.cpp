// Quotes, parameters, command substitution and wildcards.
#include <algorithm>
#include <utility>

#include "fs/path.hpp"
#include "shell/shell.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxTrimmed = 1024;
constexpr std::string_view kAfterElement = "\x1f";

std::string unknown() { return {kUnknown}; }

std::string_view leading_name(std::string_view text) {
  const std::size_t size = std::ranges::find_if_not(text, is_identifier_character) - text.begin();
  return text.substr(
      0, !text.empty() && (is_digit(text[0]) || contains("@*#?-$!", text.substr(0, 1))) ? 1 : size);
}

/// `sign` is #, ##, % or %%.
std::string without(const std::string& value, std::string_view sign, const std::string& pattern) {
  if (!is_known(value + pattern) || contains(pattern, "[") ||
      value.size() * pattern.size() > kMaxTrimmed * 16) {
    return unknown();
  }
  for (std::size_t step = 0; step <= value.size(); ++step) {
    const std::size_t size = sign.size() == 2 ? value.size() - step : step;
    if (glob_matches(pattern,
                     std::string_view(value).substr(sign[0] == '#' ? 0 : value.size() - size, size))) {
      return value.substr(sign[0] == '#' ? size : 0, value.size() - size);
    }
  }
  return value;
}

}  // namespace

std::optional<std::string> Shell::look_up(const std::string& name) {
  if (const auto found = values_.find(name); found != values_.end() && name != "PWD") {
    return spend(found->second.size()) ? found->second : unknown();
  }
  if (name.size() == 1 && is_digit(name[0])) {
    const std::size_t index = name[0] - '0';
    return index == 0                   ? name_
           : index <= arguments_.size() ? std::optional(arguments_[index - 1])
                                        : std::nullopt;
  }
  const std::string all = name == "@" || name == "*" ? join(arguments_, " ") : "";
  const std::map<std::string_view, std::string> own{{"@", all},
                                                    {"*", all},
                                                    {"#", std::to_string(arguments_.size())},
                                                    {"-", "hB"},
                                                    {"?", unknown()},
                                                    {"$", unknown()},
                                                    {"!", unknown()},
                                                    {"PWD", directory_},
                                                    {"BASH_SOURCE", file_},
                                                    {"OSTYPE", "linux-gnu"},
                                                    {"RANDOM", unknown()},
                                                    {"UID", std::to_string(user_)},
                                                    {"EUID", std::to_string(user_)}};
  return own.contains(name) && spend(all.size()) ? std::optional(own.at(name)) : std::nullopt;
}

std::string Shell::expand_parameter(std::string_view inside) {
  const std::string name(leading_name(inside));
  inside.remove_prefix(name.size());
  inside.remove_prefix(name == "BASH_SOURCE" && inside.starts_with("[0]") ? 3 : 0);
  const std::optional<std::string> value = look_up(name);
  if (name.empty() || inside.empty()) {
    return name.empty() ? unknown() : value.value_or("").substr(0, value.value_or("").find(kAfterElement));
  }
  if (name != "#" && (inside[0] == '#' || inside[0] == '%')) {
    const std::string_view sign = inside.substr(0, inside.size() > 1 && inside[1] == inside[0] ? 2 : 1);
    return without(value.value_or(""), sign, expand_whole(inside.substr(sign.size())));
  }
  if (inside == ":0:1" && is_known(value.value_or(""))) {
    return value.value_or("").substr(0, 1);
  }
  const bool empty_is_unset = inside[0] == ':';
  inside.remove_prefix(empty_is_unset ? 1 : 0);
  const bool is_set = value && (!empty_is_unset || !value->empty());
  if (inside.empty() || !contains("-+=?", inside.substr(0, 1))) {
    return unknown();
  }
  if ((inside[0] == '+') != is_set) {
    return value.value_or("");
  }
  std::string given = expand_whole(inside.substr(1));
  if (inside[0] == '=') {
    assign(name, given);
  }
  return given;
}

std::string Shell::output_of(std::string_view script) {
  std::optional<Node> inner = spend(script.size() * 8) ? parse(script) : std::nullopt;
  if (!inner) {
    return unknown();
  }
  std::string outer = std::exchange(output_, {});
  run_apart(*inner);
  std::string text = std::exchange(output_, std::move(outer));
  text.resize(text.find_last_not_of('\n') + 1);
  return text;
}

void Shell::expand_into(Words& fields, std::string_view written, bool splits, bool is_quoted) {
  const auto append = [&](const std::string& text, bool is_split) {
    const std::vector<std::string_view> pieces =
        is_split ? split(text, " \t\n") : std::vector<std::string_view>{text};
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (i > 0 && !fields.back().empty()) {
        fields.emplace_back();
      }
      fields.back() += pieces[i];
    }
  };
  ++depth_;
  while (!written.empty() && spend(fields.back().size() / 64)) {
    const bool is_plain = written[0] == '(' || (is_quoted && written[0] == '\'');
    const bool is_name = written[0] == '$' && !leading_name(written.substr(1)).empty();
    const std::string_view unit = written.substr(0, is_plain  ? 1
                                                    : is_name ? 1 + leading_name(written.substr(1)).size()
                                                              : unit_length(written));
    written.remove_prefix(unit.size());
    const auto inside = [&](std::size_t start) {
      return unit.substr(start, std::max(unit.size(), start + 1) - start - 1);
    };
    if (splits && (unit == "$@" || unit == "${@}")) {
      for (std::size_t i = 0; i < arguments_.size() && spend(arguments_[i].size()); ++i) {
        if (i > 0) {
          fields.emplace_back();
        }
        append(arguments_[i], !is_quoted);
      }
    } else if (splits && unit.starts_with("${") && unit.ends_with("[@]}")) {
      const std::string elements = look_up(std::string(unit.substr(2, unit.size() - 6))).value_or("");
      for (const std::string_view element : split(elements, kAfterElement)) {
        if (!fields.back().empty() && !element.empty()) {
          fields.emplace_back();
        }
        append(std::string(element), !is_quoted);
      }
    } else if (unit.size() == 1) {
      const bool is_home =
          unit == "~" && !is_quoted && (written.empty() || written[0] == '/') &&
          (fields.back().empty() || fields.back().ends_with('=') || fields.back().ends_with(':'));
      fields.back() += is_home ? look_up("HOME").value_or(unknown()) : std::string(unit);
    } else if (unit[0] == '"') {
      expand_into(fields, inside(1), splits, true);
    } else if (unit[0] == '\'') {
      fields.back() += inside(1);
    } else if (unit[0] == '\\') {
      fields.back() += unit[1] == '\n'                                    ? ""
                       : is_quoted && !contains("$`\"\\", unit.substr(1)) ? unit
                                                                          : unit.substr(1);
    } else {
      append(is_name                   ? expand_parameter(unit.substr(1))
             : unit.starts_with("${")  ? expand_parameter(inside(2))
             : unit.starts_with("$((") ? unknown()
                                       : output_of(inside(unit[0] == '`' ? 1 : 2)),
             splits && !is_quoted);
    }
  }
  fields.back() += written.empty() ? "" : unknown();
  --depth_;
}

std::string Shell::expand_whole(std::string_view written) {
  Words fields(1);
  expand_into(fields, written, false, false);
  return fields[0];
}

std::string Shell::expand_array(std::string_view written) {
  Words words(1);
  for (written = written.substr(1, std::max<std::size_t>(written.size(), 2) - 2); !written.empty();) {
    const std::string_view unit = written.substr(0, unit_length(written));
    written.remove_prefix(unit.size());
    (trim(unit).empty() ? words.emplace_back() : words.back()) += trim(unit).empty() ? "" : unit;
  }
  std::erase(words, "");
  return join(expand(words), kAfterElement) + std::string(kAfterElement);
}

/// Of bash's extended patterns, only one @(a|b) is understood.
Words Shell::matches_of(const std::string& pattern) const {
  const std::size_t open = pattern.rfind("@(");
  const std::size_t close = pattern.find(')', open);
  if (close == std::string::npos || pattern.size() > kMaxTrimmed) {
    return view_.glob(directory_, pattern);
  }
  std::set<std::string> matches;
  for (const std::string_view choice :
       split(std::string_view(pattern).substr(open + 2, close - open - 2), "|")) {
    std::ranges::move(
        view_.glob(directory_, pattern.substr(0, open) + std::string(choice) + pattern.substr(close + 1)),
        std::inserter(matches, matches.end()));
  }
  return {matches.begin(), matches.end()};
}

Words Shell::expand(const Words& written) {
  Words words;
  for (const std::string& word : written) {
    Words fields(1);
    expand_into(fields, word, true, false);
    bool has_wildcard = false;
    for (std::size_t at = 0; at < word.size(); at += unit_length(std::string_view(word).substr(at))) {
      has_wildcard = has_wildcard || word[at] == '*';
    }
    const bool keeps_empty = word.find_first_of("\"'") != std::string::npos && !contains(word, "@");
    for (std::string& field : fields) {
      // One level, so that a pattern cannot walk the whole tree.
      const bool is_matched = has_wildcard && !contains(fs::parent_of(field), "*") && is_known(field);
      const Words matches = is_matched ? matches_of(field) : Words();
      spend(matches.size() * 100);
      words.insert(words.end(), matches.begin(), matches.end());
      if (matches.empty() && (keeps_empty || !field.empty())) {
        words.push_back(std::move(field));
      }
    }
  }
  return words;
}

}  // namespace elfcheck::shell
