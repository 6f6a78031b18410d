// Recursive descent over the union of the grammars of Python 3.8 to 3.14. It accepts a little more than they
// do, such as arguments in the wrong order, but never gives a node a shape that tree.hpp does not list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <string_view>

#include "python/syntax/builder.hpp"
#include "python/syntax/syntax_error.hpp"
#include "python/syntax/tokenizer.hpp"
#include "python/syntax/tree.hpp"

namespace elfcheck::python::syntax {

class JoinedText;

/// Parses one module or one body, and throws SyntaxError.
class Parser {
 public:
  /// `source` has its only NUL just after its end.
  Parser(std::string_view source, std::pmr::monotonic_buffer_resource& arena)
      : source_(source), tokens_(source.data() + source.size()), nodes_(arena) {}

  const Node* parse_module();
  const Node* parse_body(const Node& body);

 private:
  using Rule = const Node* (Parser::*)();

  /// Held by each rule that can reach itself, to bound the stack.
  class Descent {
   public:
    explicit Descent(Parser& parser) : depth_(parser.depth_) {
      if (++depth_ > Tree::kMaxDepth) {
        throw TooDeep{};
      }
    }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --depth_; }

   private:
    std::size_t& depth_;
  };

  // parser.cpp
  Token token() const { return tokens_.position().token; }
  std::string_view text() const { return tokens_.position().text; }
  std::uint32_t line() const { return tokens_.position().line; }
  bool at(Token wanted) const { return token() == wanted; }
  bool at_word(std::string_view soft_keyword) const { return at(Token::name) && text() == soft_keyword; }
  bool accept(Token wanted) {
    if (!at(wanted)) {
      return false;
    }
    tokens_.advance();
    return true;
  }
  std::string_view take();
  std::string_view expect(Token wanted);
  void require(Token wanted) const;
  Token peek();
  const Node* leaf(Syntax kind);
  void skip_brackets();
  void skip_to_closing_bracket(std::ptrdiff_t open_outside);
  [[noreturn]] void fail(const char* cause = "invalid syntax") const;

  // compound_statements.cpp
  void push_statements_until(Token end);
  void push_statement();
  void push_suite();
  const Node* block();
  const Node* else_block();
  const Node* if_statement();
  const Node* branches_as_match(std::size_t mark, std::uint32_t first_line, const Node* otherwise);
  const Node* while_statement();
  const Node* for_statement(std::uint32_t first_line, bool is_async);
  const Node* with_statement(std::uint32_t first_line, bool is_async);
  bool at_parenthesised_items();
  const Node* try_statement();
  const Node* handler(bool& is_for_groups);
  const Node* definition();
  const Node* lazy_body();
  const Node* parameters(Token end);

  // simple_statements.cpp
  void push_simple_statements();
  const Node* simple_statement();
  const Node* assignment_or_expression();
  const Node* type_statement();
  const Node* delete_statement();
  const Node* name_list(Syntax kind);
  const Node* import_statement();
  const Node* from_statement();
  const Node* alias(std::uint32_t first_line, std::string_view name);
  std::string_view dotted_name(bool may_be_relative);
  const Node* checked_target(const Node* target) const;

  // patterns.cpp
  bool at_match_statement();
  const Node* match_statement();
  const Node* case_clause();
  const Node* pattern();
  const Node* closed_pattern();
  const Node* other_pattern(const Tokenizer::Position& start);

  // expressions.cpp
  bool at_expression() const;
  const Node* one_or_tuple(Rule item);
  const Node* expressions() { return one_or_tuple(&Parser::starred_or_expression); }
  const Node* yield_or_expressions();
  const Node* targets();
  const Node* target();
  const Node* starred_or_expression();
  const Node* starred_or_named();
  const Node* named_expression();
  const Node* expression();
  const Node* lambda();
  const Node* boolean(Token joiner);
  const Node* inversion();
  const Node* comparison();
  std::string_view accept_comparator();
  const Node* arithmetic(int least_precedence = 1);
  const Node* factor();

  // primaries.cpp
  const Node* primary();
  const Node* atom();
  const Node* parenthesised();
  const Node* list_display();
  const Node* brace_display();
  const Node* dict_display(std::uint32_t first_line, const Node* first_key);
  const Node* items_after(const Node* first, const Label& label, Token end);
  bool at_clause() const { return at(Token::for_) || at(Token::async); }
  const Node* comprehension(const Label& label, const Node* element);
  void push_arguments();
  const Node* subscript_index();
  const Node* slice();

  // strings.cpp
  struct Literal;
  const Node* strings();
  void read_formatted(Literal& literal, JoinedText& pending, bool is_format);
  void push_field(Literal& literal, JoinedText& pending);
  void push_text(JoinedText& pending, std::uint32_t first_line);

  std::string_view source_;
  Tokenizer tokens_;
  Builder nodes_;
  std::size_t depth_ = 0;
  /// How many bodies lie around the text.
  std::uint8_t enclosing_bodies_ = 0;
  bool has_yield_ = false;
};

}  // namespace elfcheck::python::syntax
