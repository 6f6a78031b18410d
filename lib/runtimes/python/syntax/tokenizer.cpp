#include "python/syntax/tokenizer.hpp"

#include "python/syntax/skip.hpp"
#include "python/syntax/syntax_error.hpp"
#include "support/text.hpp"

namespace elfcheck::python::syntax {
namespace {

struct Keyword {
  std::string_view word;
  Token token = Token::name;
};

constexpr std::size_t kKeywordSlots = 256;

constexpr std::size_t slot_of(std::string_view word) {
  const auto first = static_cast<unsigned char>(word.front());
  const auto last = static_cast<unsigned char>(word.back());
  return (first * 7U + last * 29U + word.size()) % kKeywordSlots;
}

/// A hash table with linear probing.
constexpr std::array<Keyword, kKeywordSlots> kKeywords = [] {
  using enum Token;
  constexpr auto kAll = std::to_array<Keyword>({
      {"False", constant},
      {"None", constant},
      {"True", constant},
      {"and", and_},
      {"as", as},
      {"assert", assert_},
      {"async", async},
      {"await", await},
      {"break", break_},
      {"class", class_},
      {"continue", continue_},
      {"def", def},
      {"del", del},
      {"elif", elif},
      {"else", else_},
      {"except", except},
      {"finally", finally},
      {"for", for_},
      {"from", from},
      {"global", global},
      {"if", if_},
      {"import", import},
      {"in", in},
      {"is", is},
      {"lambda", lambda},
      {"nonlocal", nonlocal},
      {"not", not_},
      {"or", or_},
      {"pass", pass},
      {"raise", raise},
      {"return", return_},
      {"try", try_},
      {"while", while_},
      {"with", with},
      {"yield", yield},
  });
  std::array<Keyword, kKeywordSlots> table;
  table.fill({"", name});
  for (const Keyword& keyword : kAll) {
    std::size_t slot = slot_of(keyword.word);
    while (table[slot].token != name) {
      slot = (slot + 1) % kKeywordSlots;
    }
    table[slot] = keyword;
  }
  return table;
}();

Token keyword_or_name(std::string_view word) {
  std::size_t slot = slot_of(word);
  while (kKeywords[slot].token != Token::name && kKeywords[slot].word != word) {
    slot = (slot + 1) % kKeywordSlots;
  }
  return kKeywords[slot].token;
}

char lower(char letter) { return static_cast<char>(letter | 0x20); }

const char* after_digits(const char* at, bool is_hexadecimal = false) {
  while (is_digit(*at) || *at == '_' || (is_hexadecimal && lower(*at) >= 'a' && lower(*at) <= 'f')) {
    ++at;
  }
  return at;
}

/// A keyword may follow without a space, as in `1if x else 2` and `0or x`.
const char* end_of_number(const char* at) {
  if (at[0] == '0' && (lower(at[1]) == 'x' || lower(at[1]) == 'o' || lower(at[1]) == 'b')) {
    if (const char* end = after_digits(at + 2, lower(at[1]) == 'x'); end != at + 2) {
      return end;
    }
  }
  at = after_digits(at);
  if (*at == '.') {
    at = is_digit(at[1]) ? after_digits(at + 1) : at + 1;
  }
  if (lower(*at) == 'e') {
    const char* const exponent = at[1] == '+' || at[1] == '-' ? at + 2 : at + 1;
    at = is_digit(*exponent) ? after_digits(exponent) : at;
  }
  return lower(*at) == 'j' ? at + 1 : at;
}

bool is_quote(char c) { return c == '"' || c == '\''; }

}  // namespace

void Tokenizer::start_module(std::string_view text) {
  columns_[0] = 0;
  start(text, 1, Token::newline, 0);
}

void Tokenizer::start_body(std::string_view text, std::uint32_t line) {
  columns_[0] = 0;
  start(text, line, Token::colon, 0);
}

void Tokenizer::start_field(std::string_view text, std::uint32_t line) {
  start(text, line, Token::open_brace, 1);
}

void Tokenizer::start(std::string_view text, std::uint32_t line, Token before, std::ptrdiff_t open_brackets) {
  now_ = {.token = before,
          .text = text.substr(0, 0),
          .next = text.data(),
          .next_line = line,
          .end = text.data() + text.size(),
          .open_brackets = open_brackets};
  advance();
}

void Tokenizer::advance() {
  now_.previous_end = now_.text.data() + now_.text.size();
  if (now_.token <= Token::dedent && read_indentation()) {
    return;
  }
  skip_blanks();
  const char* const at = now_.next;
  if (at >= now_.end) {
    emit(now_.open_brackets > 0 ? Token::end : Token::newline, 0);
  } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
    emit(Token::number, static_cast<std::size_t>(end_of_number(at) - at));
  } else if (is_name_character(*at)) {
    read_word();
  } else if (is_quote(*at)) {
    read_string(at);
  } else if (*at == '\n') {
    emit(Token::newline, 1);
    ++now_.next_line;
  } else {
    read_punctuation();
  }
}

std::string_view Tokenizer::skip_body() {
  const char* const begin = now_.next;
  now_.next = end_of_body(begin, columns_[level_], limit_);
  now_.next_line += count_newlines(begin, now_.next);
  const std::string_view body(begin, now_.next);
  emit(Token::newline, 0);
  advance();
  return body;
}

/// Whether that made a token.
bool Tokenizer::read_indentation() {
  if (now_.token == Token::newline) {
    const CodeLine line = now_.next < now_.end ? next_code_line(now_.next, limit_) : CodeLine{now_.next, 0};
    now_.next_line += count_newlines(now_.next, line.start);
    now_.next = line.start;
    line_column_ = line.column;
  }
  if (line_column_ < columns_[level_]) {
    if (line_column_ > columns_[--level_]) {
      throw SyntaxError{now_.next, "the indentation matches no outer block"};
    }
    emit(Token::dedent, 0);
  } else if (line_column_ > columns_[level_]) {
    if (level_ + 1 == kMaxIndents) {
      throw SyntaxError{now_.next, "too deeply nested"};
    }
    columns_[++level_] = line_column_;
    emit(Token::indent, 0);
  } else if (now_.next >= now_.end) {
    emit(Token::end, 0);
  } else {
    return false;
  }
  return true;
}

void Tokenizer::skip_blanks() {
  for (const char* at = now_.next;;) {
    if (*at == ' ' || *at == '\t' || *at == '\f') {
      ++at;
    } else if (*at == '#') {
      at = end_of_comment(at, limit_);
    } else if (*at == '\n' ? now_.open_brackets > 0 : *at == '\\' && at[1] == '\n') {
      at += *at == '\n' ? 1 : 2;
      ++now_.next_line;
    } else {
      now_.next = at;
      return;
    }
  }
}

void Tokenizer::read_word() {
  const char* end = now_.next + 1;
  while (is_name_character(*end)) {
    ++end;
  }
  const std::string_view word(now_.next, end);
  if (is_quote(*end) && string_prefix(word)) {
    read_string(end);
  } else {
    emit(keyword_or_name(word), word.size());
  }
}

void Tokenizer::read_string(const char* quote) {
  const char* const end = end_of_string(quote, *string_prefix({now_.next, quote}), now_.end);
  emit(Token::string, static_cast<std::size_t>(end - now_.next));
  now_.next_line += count_newlines(quote, end);
}

void Tokenizer::read_punctuation() {
  using enum Token;
  const char* const text = now_.next;
  const bool is_doubled = text[1] == text[0];
  const bool equals_follows = text[1] == '=';
  switch (text[0]) {
    case '(':
    case '[':
    case '{':
      ++now_.open_brackets;
      return emit(text[0] == '(' ? open_parenthesis : text[0] == '[' ? open_bracket : open_brace, 1);
    case ')':
    case ']':
    case '}':
      --now_.open_brackets;
      return emit(text[0] == ')' ? close_parenthesis : text[0] == ']' ? close_bracket : close_brace, 1);
    case ',':
      return emit(comma, 1);
    case ';':
      return emit(semicolon, 1);
    case '~':
      return emit(tilde, 1);
    case '.':
      return is_doubled && text[2] == '.' ? emit(ellipsis, 3) : emit(dot, 1);
    case ':':
      return equals_follows ? emit(walrus, 2) : emit(colon, 1);
    case '=':
      return equals_follows ? emit(comparator, 2) : emit(equals, 1);
    case '!':
      return equals_follows ? emit(comparator, 2) : emit(exclamation, 1);
    case '<':
    case '>':
      return is_doubled ? read_operator(shift, 2) : emit(comparator, equals_follows ? 2 : 1);
    case '-':
      return text[1] == '>' ? emit(arrow, 2) : read_operator(minus, 1);
    case '*':
      return is_doubled ? read_operator(double_star, 2) : read_operator(star, 1);
    case '/':
      return is_doubled ? read_operator(double_slash, 2) : read_operator(slash, 1);
    case '+':
      return read_operator(plus, 1);
    case '%':
      return read_operator(percent, 1);
    case '@':
      return read_operator(at, 1);
    case '|':
      return read_operator(bar, 1);
    case '^':
      return read_operator(caret, 1);
    case '&':
      return read_operator(ampersand, 1);
    default:
      throw SyntaxError{text, "a character has no meaning here"};
  }
}

void Tokenizer::read_operator(Token token, std::size_t size) {
  if (now_.next[size] == '=') {
    emit(Token::augmented, size + 1);
  } else {
    emit(token, size);
  }
}

void Tokenizer::emit(Token token, std::size_t size) {
  now_.token = token;
  now_.text = {now_.next, size};
  now_.line = now_.next_line;
  now_.next += size;
}

}  // namespace elfcheck::python::syntax
