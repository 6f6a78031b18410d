#include "shell/filters.hpp"

#include <cctype>

#include "shell/options.hpp"
#include "shell/patterns.hpp"
#include "shell/printing.hpp"

namespace elfcheck::shell {
namespace {

using Result = std::optional<Filtered>;

Words lines_in(std::string_view text) {
  std::vector<std::string_view> lines = split(text, "\n");
  lines.resize(lines.size() - (text.ends_with('\n') ? 1 : 0));
  return {lines.begin(), lines.end()};
}

Filtered as_lines(const Words& lines) { return {join(lines, "\n") + (lines.empty() ? "" : "\n")}; }

Result grep(const Given& given, const std::string& argument, const std::string& text) {
  const std::string pattern = given.has('F') ? escaped(argument) : argument;
  const RegularExpression expression(
      pattern, (given.has('E') || given.has('F') ? REG_EXTENDED : 0) | (given.has('i') ? REG_ICASE : 0));
  Words kept;
  for (const std::string& line : lines_in(text)) {
    if (!expression.can_search(line) || contains(pattern, "\n")) {
      return std::nullopt;
    }
    const auto match = expression.search(line);
    if ((match && (!given.has('x') || match->groups[0] == line)) != given.has('v')) {
      kept.push_back(line);
    }
  }
  return Filtered{given.has('q')   ? ""
                  : given.has('c') ? std::to_string(kept.size()) + "\n"
                                   : as_lines(kept).output,
                  kept.empty() ? 1 : 0};
}

/// Takes the text up to the next delimiter, and that too.
std::optional<std::string> cut_delimited(std::string_view& script, char delimiter) {
  std::string piece;
  for (std::size_t at = 0; at < script.size(); ++at) {
    if (script[at] == delimiter) {
      script.remove_prefix(at + 1);
      return piece;
    }
    const bool is_escape = script[at] == '\\' && at + 1 < script.size();
    piece += is_escape && script[at + 1] != delimiter ? "\\" : "";
    piece += script[at += is_escape ? 1 : 0];
  }
  return std::nullopt;
}

/// GNU's and busybox's sed take \t, \r and \n for those characters.
std::string with_controls(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "\\t", "\t"), "\\r", "\r"), "\\n", "\n");
}

std::string substituted(const std::string& line, const RegularExpression& expression,
                        const std::string& replacement, bool is_global) {
  constexpr std::size_t kMaxLine = 1U << 16U;
  std::string result;
  std::size_t done = 0;
  for (std::size_t from = 0; from <= line.size();) {
    const auto match = expression.search(line, from);
    if (!match || result.size() > kMaxLine) {
      break;
    }
    const std::size_t end = match->start + match->groups[0].size();
    // An empty match counts only where it does not touch the last one.
    if (end > match->start || from == 0 || match->start > done) {
      result += line.substr(done, match->start - done);
      for (std::size_t at = 0; at < replacement.size(); ++at) {
        const bool is_escape = replacement[at] == '\\' && at + 1 < replacement.size();
        const char next = replacement[at += is_escape ? 1 : 0];
        const std::size_t group = is_escape && is_digit(next) ? next - '0'
                                  : !is_escape && next == '&' ? 0
                                                              : SIZE_MAX;
        result += group < match->groups.size()                                       ? match->groups[group]
                  : is_escape && std::isalnum(static_cast<unsigned char>(next)) != 0 ? unknown()
                                                                                     : std::string{next};
      }
      done = end;
    }
    from = !is_global ? SIZE_MAX : end + (end == match->start ? 1 : 0);
  }
  return result.size() > kMaxLine ? unknown() : result + line.substr(done);
}

/// Of sed's commands, `s` and `/…/d`.
Result sed(const Given& given, const std::string& commands, const std::string& text) {
  constexpr int kMaxEdits = 8;
  Words lines = lines_in(text);
  int edits = 0;
  for (std::string_view script = trim(commands); !script.empty(); script = trim(script, " \n;")) {
    const bool replaces = script[0] == 's' && script.size() > 1;
    const char delimiter = script[replaces ? 1 : 0];
    script.remove_prefix(replaces ? 2 : 1);
    const std::optional<std::string> pattern = cut_delimited(script, delimiter);
    const std::optional<std::string> replacement = replaces ? cut_delimited(script, delimiter) : "";
    const std::string_view flags = script.substr(0, script.find_first_of(";\n"));
    script.remove_prefix(flags.size());
    if (++edits > kMaxEdits || !pattern || pattern->empty() || !replacement ||
        (replaces ? !flags.empty() && flags != "g" : delimiter != '/' || flags != "d")) {
      return std::nullopt;
    }
    const RegularExpression expression(with_controls(*pattern),
                                       given.has('E') || given.has('r') ? REG_EXTENDED : 0);
    if (!std::ranges::all_of(lines, [&](const std::string& line) { return expression.can_search(line); })) {
      return std::nullopt;
    }
    std::erase_if(lines, [&](const std::string& line) { return !replaces && expression.search(line); });
    for (std::string& line : lines) {
      line = replaces ? substituted(line, expression, with_controls(*replacement), flags == "g") : line;
    }
  }
  return Filtered{join(lines, "\n") + (text.ends_with('\n') && !lines.empty() ? "\n" : "")};
}

std::string characters_of(const std::string& written) {
  std::string set = unescaped(written, Escapes::of_format);
  for (const auto& [name, members] : {std::pair("[:upper:]", "A-Z"),
                                      {"[:lower:]", "a-z"},
                                      {"[:digit:]", "0-9"},
                                      {"[:space:]", " \t\n\v\f\r"}}) {
    set = replace_all(set, name, members);
  }
  std::string all;
  for (std::size_t at = 0; at < set.size(); ++at) {
    const bool is_range = at + 2 < set.size() && set[at + 1] == '-';
    for (int code = static_cast<unsigned char>(set[at]);
         code <= static_cast<unsigned char>(set[at + (is_range ? 2 : 0)]); ++code) {
      all += static_cast<char>(code);
    }
    at += is_range ? 2 : 0;
  }
  return contains(set, "[:") ? unknown() : all;
}

Result translate(const Given& given, std::string text) {
  constexpr std::size_t kMaxSets = 256;
  if (given.operands.size() != (given.has('d') ? 1 : 2) || join(given.operands, "").size() > kMaxSets) {
    return std::nullopt;
  }
  const std::string from = characters_of(given.operands[0]);
  const std::string to = characters_of(given.operands.back());
  if (!is_known(from + to) || to.empty()) {
    return std::nullopt;
  }
  std::erase_if(text, [&](char c) { return given.has('d') && contains(from, {&c, 1}); });
  for (char& c : text) {
    const std::size_t at = from.rfind(c);
    c = at == std::string::npos ? c : to[std::min(at, to.size() - 1)];
  }
  return Filtered{std::move(text)};
}

Result cut_fields(const Given& given, const std::string& text) {
  const std::string delimiter = given.value('d', "\t");
  const std::string range = given.value('f');
  const std::size_t dash = range.find('-');
  const std::int64_t first = dash == 0 ? 1 : integer_in(range.substr(0, dash)).value_or(0);
  const std::int64_t last = dash == std::string::npos ? first
                            : range.ends_with('-')    ? INT32_MAX
                                                      : integer_in(range.substr(dash + 1)).value_or(0);
  if (first < 1 || last < first || delimiter.size() != 1) {
    return std::nullopt;
  }
  Words lines = lines_in(text);
  for (std::string& line : lines) {
    if (const std::vector<std::string_view> fields = split(line, delimiter); fields.size() > 1) {
      const std::int64_t count = std::ssize(fields);
      line = join({fields.begin() + std::min(first - 1, count), fields.begin() + std::min(last, count)},
                  delimiter);
    }
  }
  return as_lines(lines);
}

/// With no command it prints its input's words, whose quotes it has taken off.
Result xargs(const std::string& text, bool is_busybox) {
  Words words;
  bool is_in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // GNU's keeps a carriage return at the end of a word.
    if (quote == '\0' && (contains(" \t\n", {&c, 1}) || (c == '\r' && (is_busybox || !is_in_word)))) {
      is_in_word = false;
      continue;
    }
    if (c == '\n') {
      return std::nullopt;
    }
    std::string& word = is_in_word ? words.back() : words.emplace_back();
    is_in_word = true;
    if (c == quote || (quote == '\0' && (c == '"' || c == '\''))) {
      quote = c == quote ? '\0' : c;
    } else {
      word += text[at += c == '\\' && quote == '\0' && at + 1 < text.size() ? 1 : 0];
    }
  }
  return quote != '\0' || (!words.empty() && words[0].starts_with('-')) ? Result()
                                                                        : Filtered{join(words, " ") + "\n"};
}

Result select_lines(const std::string& name, const Given& given, const std::string& text) {
  Words lines = lines_in(text);
  if (name == "wc") {
    return given.has('l') && given.operands.empty()
               ? Result(Filtered{std::to_string(std::ranges::count(text, '\n')) + "\n"})
               : std::nullopt;
  }
  if (name == "paste") {
    return given.has('s') && given.value('d').size() == 1
               ? Result(Filtered{join(lines, given.value('d')) + "\n"})
               : std::nullopt;
  }
  if (name == "sort") {
    std::ranges::sort(lines);
    lines.erase(given.has('u') ? std::ranges::unique(lines).begin() : lines.end(), lines.end());
    return as_lines(lines);
  }
  const std::int64_t count =
      std::min(integer_in(given.value('n', "10")).value_or(-1), std::int64_t{std::ssize(lines)});
  if (count < 0) {
    return std::nullopt;
  }
  Filtered kept = as_lines(name == "head" ? Words(lines.begin(), lines.begin() + count)
                                          : Words(lines.end() - count, lines.end()));
  const bool has_last = count > 0 && (name == "tail" || count == std::ssize(lines));
  if (has_last && !text.ends_with('\n')) {
    kept.output.pop_back();
  }
  return kept;
}

}  // namespace

std::optional<Filtered> filter(const std::string& name, Words words, const ReadInput& read, bool is_busybox) {
  static const std::map<std::string, std::string_view> letters{
      {"cat", ""},     {"grep", "vqsEFxice:"}, {"sed", "Ere:"}, {"tr", "d"},
      {"cut", "d:f:"}, {"head", "n:"},         {"tail", "n:"},  {"sort", "u"},
      {"wc", "l"},     {"paste", "sd:"},       {"xargs", ""}};
  if ((name == "head" || name == "tail") && !words.empty() && integer_in(words[0]).value_or(0) < 0) {
    words[0].replace(0, 1, "-n");
  }
  std::optional<Given> given =
      letters.contains(name) && are_known(words) ? read_options(words, letters.at(name)) : std::nullopt;
  if (!given) {
    return std::nullopt;
  }
  Words scripts;
  for (const auto& [letter, value] : given->options) {
    scripts.insert(scripts.end(), letter == 'e' ? 1 : 0, value);
  }
  Words files = name == "tr" ? Words() : given->operands;
  if ((name == "grep" || name == "sed") && scripts.empty() && !files.empty()) {
    scripts.push_back(files[0]);
    files.erase(files.begin());
  }
  if ((name != "cat" && files.size() > (name == "xargs" ? 0 : 1)) ||
      std::ranges::any_of(files, [](const std::string& file) { return file.size() > 1 && file[0] == '-'; })) {
    return std::nullopt;
  }
  const std::optional<std::string> text = read(files);
  if (!text) {
    return Filtered{files.size() > 1 ? unknown() : "",
                    name == "grep" || name == "sed" || name == "sort" ? kSomeFailure : 1};
  }
  if (name == "cat" || !is_known(*text)) {
    return Filtered{name == "cat" ? *text : unknown(), is_known(*text)  ? 0
                                                       : name == "grep" ? kUnknownStatus
                                                                        : kPresumedSuccess};
  }
  const std::string script = join(scripts, "\n");
  const Result result = name == "grep"    ? grep(*given, script, *text)
                        : name == "sed"   ? sed(*given, script, *text)
                        : name == "tr"    ? translate(*given, *text)
                        : name == "cut"   ? cut_fields(*given, *text)
                        : name == "xargs" ? xargs(*text, is_busybox)
                                          : select_lines(name, *given, *text);
  return result.value_or(
      Filtered{unknown(), name == "grep" || name == "xargs" ? kUnknownStatus : kPresumedSuccess});
}

}  // namespace elfcheck::shell
