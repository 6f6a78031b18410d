// Reads words: their quotes, parameters and substitutions.
#include <algorithm>
#include <array>
#include <utility>

#include "shell/parser.hpp"
#include "shell/printing.hpp"
#include "support/text.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::string_view kWordEnds = " \t\n;&|()<>";

void append_text(Word& word, std::string_view text, bool is_quoted) {
  if (word.empty() || word.back().kind != Part::Kind::text || word.back().is_quoted != is_quoted) {
    word.push_back({.is_quoted = is_quoted});
  }
  word.back().text += text;
}

std::size_t identifier_length(std::string_view text) {
  return std::ranges::find_if_not(text, is_identifier_character) - text.begin();
}

/// Outside braces, a number has one digit.
std::size_t parameter_length(std::string_view text, bool is_braced) {
  if (text.empty()) {
    return 0;
  }
  return contains("@*#?-$!", text.substr(0, 1)) || (is_digit(text[0]) && !is_braced)
             ? 1
             : identifier_length(text);
}

}  // namespace

bool is_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && identifier_length(text) == text.size();
}

std::string_view plain_text(const Word& word) {
  return word.size() == 1 && word[0].kind == Part::Kind::text && !word[0].is_quoted
             ? std::string_view(word[0].text)
             : "";
}

std::optional<Assignment> as_assignment(const Word& word, Dialect dialect) {
  if (word.empty() || word[0].kind != Part::Kind::text || word[0].is_quoted) {
    return std::nullopt;
  }
  Assignment found{word[0].text.substr(0, identifier_length(word[0].text))};
  const std::string_view next = std::string_view(word[0].text).substr(found.name.size(), 1);
  // An element of an array is written without the array's name.
  if ((!is_name(found.name) && !(found.name.empty() && next == "[")) || next.empty() ||
      !contains(dialect == Dialect::bash ? "=+[" : "=", next)) {
    return std::nullopt;
  }
  found.value = word;
  found.value[0].text.erase(0, found.name.size());
  if (next == "[") {
    const auto closing = std::ranges::find_if(found.value, [](const Part& part) {
      return part.kind == Part::Kind::text && !part.is_quoted && contains(part.text, "]");
    });
    if (closing == found.value.end()) {
      return std::nullopt;
    }
    Word& subscript = found.subscript.emplace_back(found.value.begin(), closing + 1);
    subscript.back().text.erase(closing->text.find(']'));
    subscript[0].text.erase(0, 1);
    closing->text.erase(0, closing->text.find(']') + 1);
    found.value.erase(found.value.begin(), closing);
  }
  std::string& start = found.value[0].text;
  found.appends = start.starts_with("+=");
  if (!found.appends && !start.starts_with('=')) {
    return std::nullopt;
  }
  start.erase(0, found.appends ? 2 : 1);
  found.value.erase(found.value.begin(), found.value.begin() + (start.empty() ? 1 : 0));
  return found;
}

bool Parser::at_word() {
  skip_blanks();
  return !rest_.empty() &&
         (!contains(kWordEnds, rest_.substr(0, 1)) || rest_.starts_with("<(") || rest_.starts_with(">("));
}

Word Parser::word(Place place) {
  Word word;
  skip_blanks();
  read_text(word, place, false, place == Place::word ? kWordEnds : " \t\n)");
  if (word.empty()) {
    fail();
  }
  return word;
}

void Parser::read_text(Word& word, Place place, bool is_quoted, std::string_view closers) {
  const Nesting nesting(*this);
  const bool counts_brackets = place == Place::arithmetic || place == Place::regular_expression;
  int brackets = 0;
  while (!rest_.empty()) {
    const char next = rest_[0];
    if (place == Place::word && read_brackets(word)) {
      continue;
    }
    if (brackets == 0 && contains(closers, {&next, 1})) {
      return;
    }
    if (next == '\\') {
      read_escape(word, place, is_quoted);
    } else if (next == '$') {
      read_dollar(word, is_quoted);
    } else if (next == '`') {
      word.push_back(backquotes(is_quoted));
    } else if (next == '"' && place != Place::document) {
      read_double_quotes(word);
    } else if (next == '\'' && !is_quoted) {
      cut(1);
      append_text(word, cut(rest_.find('\'')), true);
      if (cut(1).empty()) {
        fail();
      }
    } else {
      brackets += !counts_brackets ? 0 : next == '(' ? 1 : next == ')' ? -1 : 0;
      append_text(word, cut(1), is_quoted);
    }
  }
  if (place != Place::word && place != Place::document) {
    fail();
  }
}

void Parser::read_escape(Word& word, Place place, bool is_quoted) {
  const std::string_view both = cut(2);
  const std::string_view special = place == Place::document  ? "$`\\"
                                   : place == Place::operand ? "$`\\\"}"
                                                             : "$`\\\"";
  if (both != "\\\n") {
    append_text(word,
                both.size() == 2 && (!is_quoted || contains(special, both.substr(1))) ? both.substr(1) : both,
                true);
  }
}

void Parser::read_double_quotes(Word& word) {
  cut(1);
  // "$@" may be no word at all, so only empty quotes leave a mark of their own.
  if (rest_.starts_with('"')) {
    append_text(word, "", true);
  }
  read_text(word, Place::double_quotes, true, "\"");
  cut(1);
}

/// The brackets that belong to a word: those of a process, of an array and of an extended pattern.
bool Parser::read_brackets(Word& word) {
  if (rest_.starts_with("<(") || rest_.starts_with(">(")) {
    if (dialect_ == Dialect::dash) {
      fail("process substitution");
    }
    const std::string direction(cut(2).substr(0, 1));
    word.push_back({.kind = Part::Kind::process, .text = direction, .command = bracketed_commands()});
    return true;
  }
  if (!rest_.starts_with('(') || word.empty() || word.back().kind != Part::Kind::text ||
      word.back().is_quoted) {
    return false;
  }
  const char before = word.back().text.back();
  if (before == '=') {
    if (dialect_ != Dialect::bash) {
      fail("an array");
    }
    cut(1);
    Part array{.kind = Part::Kind::array};
    for (skip_newlines(); !accept(")"); skip_newlines()) {
      array.operands.push_back(this->word());
    }
    word.push_back(std::move(array));
    return true;
  }
  if (dialect_ != Dialect::bash || !contains("?*+@!", {&before, 1})) {
    return false;
  }
  append_text(word, cut(1), false);
  read_text(word, Place::regular_expression, false, ")");
  append_text(word, cut(1), false);
  return true;
}

std::shared_ptr<const Node> Parser::bracketed_commands() {
  // Here-documents that were opened before the bracket begin after the line that closes it.
  std::vector<Document> outer = std::exchange(documents_, {});
  auto commands = std::make_shared<const Node>(list());
  documents_ = std::move(outer);
  if (!accept(")")) {
    fail();
  }
  return commands;
}

Word Parser::arithmetic() {
  Word expression;
  read_text(expression, Place::arithmetic, true, ")");
  if (cut(2) != "))") {
    fail();
  }
  return expression;
}

void Parser::read_dollar(Word& word, bool is_quoted) {
  cut(1);
  if (rest_.starts_with("((")) {
    cut(2);
    word.push_back({.kind = Part::Kind::arithmetic, .is_quoted = is_quoted, .operands = {arithmetic()}});
  } else if (rest_.starts_with('(')) {
    cut(1);
    word.push_back({.kind = Part::Kind::command, .is_quoted = is_quoted, .command = bracketed_commands()});
  } else if (rest_.starts_with('{')) {
    cut(1);
    word.push_back(parameter(is_quoted));
  } else if (rest_.starts_with('\'') && !is_quoted && dialect_ != Dialect::dash) {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != '\'') {
      end += rest_[end] == '\\' ? 2 : 1;
    }
    append_text(word, unescaped(cut(end).substr(1), Escapes::of_quotes), true);
    cut(1);
  } else if (const std::size_t length = parameter_length(rest_, false); length != 0) {
    word.push_back({.kind = Part::Kind::parameter, .is_quoted = is_quoted, .text = std::string(cut(length))});
  } else if (is_quoted || dialect_ != Dialect::bash || !rest_.starts_with('"')) {
    append_text(word, "$", is_quoted);
  }
}

Part Parser::parameter(bool is_quoted) {
  Part part{.kind = Part::Kind::parameter, .is_quoted = is_quoted};
  if ((rest_.starts_with('#') || rest_.starts_with('!')) && rest_.size() > 1 &&
      (is_identifier_character(rest_[1]) || contains("@*#", rest_.substr(1, 1)))) {
    part.prefix = cut(1)[0];
  }
  part.text = cut(parameter_length(rest_, true));
  if (rest_.starts_with('[')) {
    cut(1);
    read_text(part.subscript.emplace_back(), Place::operand, false, "]");
    cut(1);
  }
  read_operation(part);
  const std::string& operation = part.operation;
  const bool is_posix = operation.empty() || contains("-=?+#%", operation.substr(operation.size() - 1));
  const bool is_busyboxes = is_posix || operation == ":" || operation == "/" || operation == "//";
  const bool is_had = dialect_ == Dialect::bash ||
                      (part.prefix != '!' && part.subscript.empty() &&
                       (dialect_ == Dialect::dash ? is_posix && !operation.starts_with('/') : is_busyboxes));
  if (part.text.empty() || !is_had || !rest_.starts_with('}')) {
    Word skipped;
    read_text(skipped, Place::operand, is_quoted, "}");
    part.kind = Part::Kind::bad;
  }
  cut(1);
  return part;
}

void Parser::read_operation(Part& part) {
  constexpr auto kOperations =
      std::to_array<std::string_view>({":-", ":=", ":?", ":+", "-",  "=", "?",  "+", "##", "#", "%%", "%",
                                       "//", "/#", "/%", "/",  "^^", "^", ",,", ",", ":",  "@", "*"});
  const auto* found = std::ranges::find_if(kOperations, [&](std::string_view each) {
    return rest_.starts_with(each) && (dialect_ == Dialect::bash || (each != "/#" && each != "/%"));
  });
  if (found == kOperations.end()) {
    return;
  }
  part.operation = cut(found->size());
  // Double quotes around the braces do not quote a pattern.
  const bool is_quoted = part.is_quoted && contains("-=?+", found->substr(found->size() - 1));
  const std::string_view closers = found->starts_with('/') ? "/}" : *found == ":" ? ":}" : "}";
  read_text(part.operands.emplace_back(), Place::operand, is_quoted, closers);
  if (!rest_.starts_with('}')) {
    cut(1);
    read_text(part.operands.emplace_back(), Place::operand, is_quoted, "}");
  }
}

Part Parser::backquotes(bool is_quoted) {
  const std::uint32_t line = line_;
  std::string inside;
  for (cut(1); !rest_.starts_with('`'); inside += cut(1)) {
    if (rest_.empty()) {
      fail();
    }
    cut(rest_.size() > 1 && rest_[0] == '\\' && contains(is_quoted ? "$`\\\"" : "$`\\", rest_.substr(1, 1))
            ? 1
            : 0);
  }
  cut(1);
  Script script = Parser(inside, dialect_, line, depth_).script();
  if (script.error) {
    fail();
  }
  return {.kind = Part::Kind::command,
          .is_quoted = is_quoted,
          .command = std::make_shared<const Node>(std::move(script.commands))};
}

}  // namespace elfcheck::shell
