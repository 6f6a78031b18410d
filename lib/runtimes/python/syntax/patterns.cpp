// The `match` statement. Patterns that take their subject apart are passed over, and kept as source.
#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {

/// `match` is also an ordinary name, but no other line that starts with a name ends with a colon.
bool Parser::at_match_statement() {
  if (!at_word("match")) {
    return false;
  }
  const Tokenizer::Position start = tokens_.position();
  bool ends_with_colon = false;
  while (!at(Token::newline) && !at(Token::end)) {
    ends_with_colon = at(Token::colon);
    take();
  }
  tokens_.return_to(start);
  return ends_with_colon;
}

const Node* Parser::match_statement() {
  const Label label{Syntax::match, line()};
  take();
  const std::size_t mark = nodes_.mark();
  nodes_.push(one_or_tuple(&Parser::starred_or_named));
  expect(Token::colon);
  expect(Token::newline);
  expect(Token::indent);
  do {
    nodes_.push(case_clause());
  } while (!accept(Token::dedent));
  return nodes_.finish(label, mark);
}

const Node* Parser::case_clause() {
  if (!at_word("case")) {
    fail();
  }
  const Label label{Syntax::case_, line()};
  take();
  const Tokenizer::Position start = tokens_.position();
  const Node* whole = pattern();
  if (at(Token::comma)) {
    while (accept(Token::comma) && !at(Token::colon) && !at(Token::if_)) {
      pattern();
    }
    whole = other_pattern(start);
  }
  return nodes_.make(label, {whole, accept(Token::if_) ? named_expression() : nullptr, block()});
}

const Node* Parser::pattern() {
  const Descent descent(*this);
  const Tokenizer::Position start = tokens_.position();
  const std::size_t mark = nodes_.mark();
  do {
    nodes_.push(closed_pattern());
  } while (accept(Token::bar));
  const Node* const choice =
      nodes_.mark() == mark + 1 ? nodes_.pop() : nodes_.finish({Syntax::pattern_or, start.line}, mark);
  if (!accept(Token::as)) {
    return choice;
  }
  expect(Token::name);
  return other_pattern(start);
}

const Node* Parser::closed_pattern() {
  // That of + and -, for a complex number. It leaves | to the pattern.
  constexpr int kSumPrecedence = 5;
  const Tokenizer::Position start = tokens_.position();
  switch (token()) {
    case Token::number:
    case Token::minus:
    case Token::string:
    case Token::constant:
      return arithmetic(kSumPrecedence);
    case Token::name: {
      const Node* value = leaf(Syntax::name);
      while (accept(Token::dot)) {
        value = nodes_.make({Syntax::attribute, start.line, expect(Token::name)}, {value});
      }
      if (!at(Token::open_parenthesis)) {
        return value;
      }
      skip_brackets();
      break;
    }
    case Token::open_parenthesis: {
      take();
      const Node* const first = at(Token::close_parenthesis) ? nullptr : pattern();
      if (first != nullptr && accept(Token::close_parenthesis)) {
        return first;
      }
      skip_to_closing_bracket(start.open_brackets - 1);
      break;
    }
    case Token::open_bracket:
    case Token::open_brace:
      skip_brackets();
      break;
    default:
      expect(Token::star);
      expect(Token::name);
  }
  return other_pattern(start);
}

const Node* Parser::other_pattern(const Tokenizer::Position& start) {
  const char* const begin = start.text.data();
  return nodes_.make({Syntax::pattern_other, start.line, {begin, tokens_.position().previous_end}});
}

}  // namespace elfcheck::python::syntax
