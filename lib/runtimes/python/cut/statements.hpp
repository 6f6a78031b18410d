// A source file as a list of logical lines, with what each binds and mentions. That is enough to leave some
// out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "python/syntax/tokenizer.hpp"

namespace elfcheck::python::cut {

struct Word {
  syntax::Token token;
  std::string_view text;
  std::uint32_t line = 0;
  bool follows_space = false;
};

/// A simple statement, a decorator, or the header of a clause. Its numbers are indexes into the list.
struct Statement {
  /// Never empty.
  std::vector<Word> words;
  std::size_t depth = 0;
  bool opens_block = false;
  /// The header of the block that it stands in, and that of the innermost function.
  std::optional<std::size_t> parent;
  std::optional<std::size_t> function;
  /// The first of the lines that only stand together: an `if` and its `else`, or decorators and their `def`.
  std::size_t first_of_group = 0;
  /// The names and attributes that it assigns to, defines or changes in place.
  std::vector<std::string_view> binds;
  std::vector<std::string_view> mentions;

  bool starts_with(syntax::Token token) const { return words[0].token == token; }
  bool has_token(syntax::Token token) const;
  bool is_import() const { return starts_with(syntax::Token::import) || starts_with(syntax::Token::from); }
  bool is_function() const;
  bool is_match() const { return opens_block && words[0].text == "match"; }
};

/// Takes decoded source, which must outlive the result. Docstrings are left out. Throws SyntaxError.
std::vector<Statement> split_into_statements(const std::string& source);

}  // namespace elfcheck::python::cut
