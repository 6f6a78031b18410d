// Where parsing starts, and the steps over tokens that all rules share.
#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {

const Node* Parser::parse_module() {
  try {
    tokens_.start_module(source_);
    push_statements_until(Token::end);
    return nodes_.finish({Syntax::block, 1}, 0);
  } catch (const TooDeep&) {
    fail("too deeply nested");
  }
}

const Node* Parser::parse_body(const Node& body) {
  try {
    enclosing_bodies_ = body.variant;
    tokens_.start_body(body.text, body.line);
    push_suite();
    require(Token::end);
    return nodes_.finish({Syntax::block, nodes_.since(0).front()->line, {}, has_yield_}, 0);
  } catch (const TooDeep&) {
    fail("too deeply nested");
  }
}

std::string_view Parser::take() {
  const std::string_view taken = text();
  tokens_.advance();
  return taken;
}

std::string_view Parser::expect(Token wanted) {
  require(wanted);
  return take();
}

void Parser::require(Token wanted) const {
  if (!at(wanted)) {
    fail(wanted == Token::indent ? "an indented block should follow" : "invalid syntax");
  }
}

/// The token after the current one, which does not end its line.
Token Parser::peek() {
  const Tokenizer::Position start = tokens_.position();
  tokens_.advance();
  const Token next = token();
  tokens_.return_to(start);
  return next;
}

const Node* Parser::leaf(Syntax kind) { return nodes_.make({kind, line(), take()}); }

/// From an opening bracket to just after its partner.
void Parser::skip_brackets() { skip_to_closing_bracket(tokens_.position().open_brackets - 1); }

void Parser::skip_to_closing_bracket(std::ptrdiff_t open_outside) {
  while (tokens_.position().open_brackets > open_outside) {
    if (at(Token::end)) {
      fail("brackets do not match");
    }
    tokens_.advance();
  }
  tokens_.advance();
}

void Parser::fail(const char* cause) const { throw SyntaxError{text(), cause}; }

}  // namespace elfcheck::python::syntax
