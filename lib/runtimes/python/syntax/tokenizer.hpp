// Cuts source into tokens, one at a time, so that the parser can have a body skipped instead.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace elfcheck::python::syntax {

enum class Token : std::uint8_t {
  end,
  newline,
  indent,
  dedent,
  name,
  number,
  string,    // One whole literal, with its prefix and any fields
  constant,  // None, True or False

  open_parenthesis,
  close_parenthesis,
  open_bracket,
  close_bracket,
  open_brace,
  close_brace,
  comma,
  colon,
  semicolon,
  dot,
  ellipsis,
  equals,
  walrus,
  arrow,
  exclamation,
  augmented,   // += and the like
  comparator,  // == != < <= > >=
  bar,
  caret,
  ampersand,
  shift,
  plus,
  minus,
  star,
  slash,
  double_slash,
  percent,
  at,
  double_star,
  tilde,

  and_,
  as,
  assert_,
  async,
  await,
  break_,
  class_,
  continue_,
  def,
  del,
  elif,
  else_,
  except,
  finally,
  for_,
  from,
  global,
  if_,
  import,
  in,
  is,
  lambda,
  nonlocal,
  not_,
  or_,
  pass,
  raise,
  return_,
  try_,
  while_,
  with,
  yield,
};

/// Its methods may throw SyntaxError.
class Tokenizer {
 public:
  /// CPython's limit.
  static constexpr std::size_t kMaxIndents = 100;

  /// All that changes within a logical line, so a look ahead can come back to it.
  struct Position {
    Token token = Token::newline;
    std::string_view text;
    std::uint32_t line = 0;
    const char* previous_end = nullptr;
    /// Where the next token is sought, and the line of that place.
    const char* next = nullptr;
    std::uint32_t next_line = 0;
    /// The end of the module, body or field.
    const char* end = nullptr;
    std::ptrdiff_t open_brackets = 0;
  };

  /// `limit` is the NUL after the source.
  explicit Tokenizer(const char* limit) : limit_(limit) {}

  // Each of these makes the first token of `text` the current one.
  void start_module(std::string_view text);
  /// `text` follows a colon.
  void start_body(std::string_view text, std::uint32_t line);
  /// `text` follows the brace of an f-string's field.
  void start_field(std::string_view text, std::uint32_t line);

  const Position& position() const { return now_; }
  void return_to(const Position& position) { now_ = position; }

  void advance();
  /// At the colon of a `def` or `class`: returns the source of its suite, and goes on after it.
  std::string_view skip_body();

 private:
  void start(std::string_view text, std::uint32_t line, Token before, std::ptrdiff_t open_brackets);
  bool read_indentation();
  void skip_blanks();
  void read_word();
  void read_string(const char* quote);
  void read_punctuation();
  void read_operator(Token token, std::size_t size);
  void emit(Token token, std::size_t size);

  const char* limit_;
  Position now_;
  /// The column of each open block. Only those up to `level_` are set.
  std::array<std::size_t, kMaxIndents> columns_;
  std::size_t level_ = 0;
  std::size_t line_column_ = 0;
};

}  // namespace elfcheck::python::syntax
