#include "shell/patterns.hpp"

#include <fnmatch.h>

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxPatternSize = 4096;

/// The brackets of bash's extended patterns, as in @(a|b).
std::size_t count_groups(std::string_view pattern) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    count += pattern[at] == '(' ? 1 : 0;
  }
  return count;
}

/// Counted repeats, back-references and repeats of repeats take exponential time or memory.
bool is_cheap(std::string_view text, int flags) {
  constexpr std::size_t kMaxSize = 200;
  constexpr std::ptrdiff_t kMaxRepeats = 8;
  bool has_reference = false;
  for (std::size_t at = text.find('\\'); at < text.size() - 1 && at != std::string_view::npos;
       at = text.find('\\', at + 2)) {
    has_reference = has_reference || is_digit(text[at + 1]);
  }
  return is_known(text) && text.size() <= kMaxSize && !has_reference &&
         !contains(text, (flags & REG_EXTENDED) != 0 ? "{" : "\\{") &&
         std::ranges::count_if(text, [](char c) { return c == '*' || c == '+' || c == '?'; }) <= kMaxRepeats;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    result += contains("\\*?[]()|+.^${}", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  }
  return result;
}

std::string literal_of(std::string_view pattern) {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    at += pattern[at] == '\\' && at + 1 < pattern.size() ? 1 : 0;
    text += pattern[at];
  }
  return text;
}

bool has_wildcard(std::string_view pattern) {
  for (std::size_t at = 0; at < pattern.size(); at += pattern[at] == '\\' ? 2 : 1) {
    if (contains("*?[(", pattern.substr(at, 1))) {
      return true;
    }
  }
  return false;
}

Truth matches(const std::string& pattern, const std::string& text, Dialect dialect) {
  if (pattern == "*") {
    return true;
  }
  if (!is_known(pattern) || !is_known(text)) {
    return pattern.empty() ? is_empty(text) : std::nullopt;
  }
  if (!has_wildcard(pattern)) {
    return literal_of(pattern) == text;
  }
  const std::size_t groups = dialect == Dialect::bash ? count_groups(pattern) : 0;
  // The C library tries every way to split the text between groups, and between the repeats of one.
  constexpr std::size_t kMaxGrouped = 256;
  constexpr std::size_t kMaxRepeated = 12;
  const bool repeats = contains(pattern, "*(") || contains(pattern, "+(");
  if (pattern.size() > kMaxPatternSize || groups > 1 ||
      (groups == 1 && (text.size() > (repeats ? kMaxRepeated : kMaxGrouped) || pattern.size() > kMaxGrouped ||
                       std::ranges::count(pattern, '*') > 2))) {
    return std::nullopt;
  }
  return ::fnmatch(pattern.c_str(), text.c_str(), groups == 0 ? 0 : FNM_EXTMATCH) == 0;
}

std::size_t cost_of_editing(const std::string& value, std::string_view operation,
                            const std::string& pattern) {
  constexpr std::size_t kBytesInStep = 256;
  const bool tries_every_start = operation.starts_with('/') && has_wildcard(pattern);
  const std::size_t size = std::min<std::size_t>(value.size(), 1U << 16U);
  return size + size * (tries_every_start ? size : 1) * (size + pattern.size()) / kBytesInStep *
                    (1 + pattern.size() / 64);
}

std::string trimmed(const std::string& value, std::string_view operation, const std::string& pattern,
                    Dialect dialect) {
  if (!is_known(value)) {
    return unknown();
  }
  for (std::size_t step = 0; step <= value.size(); ++step) {
    const std::size_t size = operation.size() == 2 ? value.size() - step : step;
    const Truth found =
        matches(pattern, value.substr(operation[0] == '#' ? 0 : value.size() - size, size), dialect);
    if (found != false) {
      return found ? value.substr(operation[0] == '#' ? size : 0, value.size() - size) : unknown();
    }
  }
  return value;
}

std::string replaced(const std::string& value, std::string_view operation, const std::string& pattern,
                     const std::string& replacement, Dialect dialect) {
  constexpr std::size_t kMaxGrowth = std::size_t{1} << 20;
  // Since release 5.2, bash reads an ampersand as what was matched.
  if (!is_known(value) || !is_known(pattern) || contains(replacement, "&") ||
      value.size() * replacement.size() > kMaxGrowth) {
    return unknown();
  }
  if (operation == "/#" || operation == "/%") {
    const std::string rest = trimmed(value, operation == "/#" ? "##" : "%%", pattern, dialect);
    const bool is_found = rest != value || matches(pattern, "", dialect) == true;
    return !is_found ? value : operation == "/#" ? replacement + rest : rest + replacement;
  }
  if (!has_wildcard(pattern) && !pattern.empty()) {
    const std::string literal = literal_of(pattern);
    const std::size_t at = value.find(literal);
    return operation == "//"         ? replace_all(value, literal, replacement)
           : at == std::string::npos ? value
                                     : std::string(value).replace(at, literal.size(), replacement);
  }
  std::string result;
  for (std::string rest = value; !rest.empty();) {
    std::string after = trimmed(rest, "##", pattern, dialect);
    if (after.size() == rest.size() && is_known(after)) {
      result += rest[0];
      rest.erase(0, 1);
    } else if (operation == "/" || !is_known(after)) {
      return is_known(after) ? result.append(replacement).append(after) : unknown();
    } else {
      result += replacement;
      rest = std::move(after);
    }
  }
  return result;
}

RegularExpression::RegularExpression(const std::string& text, int flags)
    : is_compiled_(is_cheap(text, flags) && ::regcomp(&compiled_, text.c_str(), flags) == 0) {}

RegularExpression::~RegularExpression() {
  if (is_compiled_) {
    ::regfree(&compiled_);
  }
}

bool RegularExpression::can_search(std::string_view text) const {
  return is_compiled_ && is_known(text) && text.size() <= kMaxPatternSize;
}

std::optional<RegularExpression::Match> RegularExpression::search(const std::string& text,
                                                                  std::size_t from) const {
  std::vector<regmatch_t> places(compiled_.re_nsub + 1);
  if (::regexec(&compiled_, text.c_str() + from, places.size(), places.data(), from == 0 ? 0 : REG_NOTBOL) !=
      0) {
    return std::nullopt;
  }
  Match match{from + places[0].rm_so};
  for (const regmatch_t& place : places) {
    match.groups.push_back(place.rm_so < 0 ? "" : text.substr(from + place.rm_so, place.rm_eo - place.rm_so));
  }
  return match;
}

}  // namespace elfcheck::shell
