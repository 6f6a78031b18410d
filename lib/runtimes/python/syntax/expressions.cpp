// Operators, from the comma down to the power.
#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {
namespace {

/// 0 if the token is no binary operator.
int precedence_of(Token token) {
  switch (token) {
    case Token::bar:
      return 1;
    case Token::caret:
      return 2;
    case Token::ampersand:
      return 3;
    case Token::shift:
      return 4;
    case Token::plus:
    case Token::minus:
      return 5;
    case Token::star:
    case Token::slash:
    case Token::double_slash:
    case Token::percent:
    case Token::at:
      return 6;
    default:
      return 0;
  }
}

}  // namespace

bool Parser::at_expression() const {
  switch (token()) {
    case Token::name:
    case Token::number:
    case Token::string:
    case Token::constant:
    case Token::ellipsis:
    case Token::open_parenthesis:
    case Token::open_bracket:
    case Token::open_brace:
    case Token::plus:
    case Token::minus:
    case Token::tilde:
    case Token::star:
    case Token::not_:
    case Token::lambda:
    case Token::await:
      return true;
    default:
      return false;
  }
}

const Node* Parser::one_or_tuple(Rule item) {
  const std::uint32_t first_line = line();
  const Node* const first = (this->*item)();
  if (!at(Token::comma)) {
    return first;
  }
  const std::size_t mark = nodes_.mark();
  nodes_.push(first);
  while (accept(Token::comma) && at_expression()) {
    nodes_.push((this->*item)());
  }
  return nodes_.finish({Syntax::tuple, first_line}, mark);
}

const Node* Parser::yield_or_expressions() {
  const std::uint32_t first_line = line();
  if (!accept(Token::yield)) {
    return expressions();
  }
  has_yield_ = true;
  if (accept(Token::from)) {
    return nodes_.make({Syntax::yield_from, first_line}, {expression()});
  }
  return nodes_.make({Syntax::yield, first_line}, {at_expression() ? expressions() : nullptr});
}

const Node* Parser::targets() { return checked_target(one_or_tuple(&Parser::target)); }

/// Stops before `in`.
const Node* Parser::target() {
  const Label label{Syntax::starred, line()};
  return accept(Token::star) ? nodes_.make(label, {factor()}) : factor();
}

const Node* Parser::starred_or_expression() {
  const Label label{Syntax::starred, line()};
  return accept(Token::star) ? nodes_.make(label, {expression()}) : expression();
}

const Node* Parser::starred_or_named() {
  return at(Token::star) ? starred_or_expression() : named_expression();
}

const Node* Parser::named_expression() {
  const Node* const value = expression();
  if (value->kind == Syntax::name && accept(Token::walrus)) {
    return nodes_.make({Syntax::named, value->line}, {value, expression()});
  }
  return value;
}

const Node* Parser::expression() {
  if (at(Token::lambda)) {
    return lambda();
  }
  const std::uint32_t first_line = line();
  const Node* const value = boolean(Token::or_);
  if (!accept(Token::if_)) {
    return value;
  }
  const Descent descent(*this);
  const Node* const test = boolean(Token::or_);
  expect(Token::else_);
  return nodes_.make({Syntax::conditional, first_line}, {test, value, expression()});
}

const Node* Parser::lambda() {
  const Descent descent(*this);
  const Label label{Syntax::lambda, line()};
  take();
  const Node* const signature = parameters(Token::colon);
  // A yield in the value belongs to the lambda.
  const bool had_yield = has_yield_;
  const Node* const value = expression();
  has_yield_ = had_yield;
  return nodes_.make(label, {signature, value});
}

const Node* Parser::boolean(Token joiner) {
  const auto operand = [&] { return joiner == Token::or_ ? boolean(Token::and_) : inversion(); };
  const std::uint32_t first_line = line();
  const Node* const first = operand();
  if (!at(joiner)) {
    return first;
  }
  const Label label{Syntax::boolean, first_line, text()};
  const std::size_t mark = nodes_.mark();
  nodes_.push(first);
  while (accept(joiner)) {
    nodes_.push(operand());
  }
  return nodes_.finish(label, mark);
}

const Node* Parser::inversion() {
  if (!at(Token::not_)) {
    return comparison();
  }
  const Descent descent(*this);
  const Label label{Syntax::unary, line(), take()};
  return nodes_.make(label, {inversion()});
}

const Node* Parser::comparison() {
  const std::uint32_t first_line = line();
  const Node* const left = arithmetic();
  std::string_view comparator = accept_comparator();
  if (comparator.empty()) {
    return left;
  }
  const std::size_t mark = nodes_.mark();
  nodes_.push(left);
  for (; !comparator.empty(); comparator = accept_comparator()) {
    const Node* const right = arithmetic();
    nodes_.push(nodes_.make({Syntax::comparand, right->line, comparator}, {right}));
  }
  return nodes_.finish({Syntax::comparison, first_line}, mark);
}

std::string_view Parser::accept_comparator() {
  if (at(Token::comparator) || at(Token::in)) {
    return take();
  }
  if (accept(Token::is)) {
    return accept(Token::not_) ? "is not" : "is";
  }
  if (accept(Token::not_)) {
    expect(Token::in);
    return "not in";
  }
  return {};
}

const Node* Parser::arithmetic(int least_precedence) {
  const std::uint32_t first_line = line();
  const Node* left = factor();
  // A long chain is cut into groups. `earlier` holds the finished ones, and `joiner` what follows them.
  const Node* earlier = nullptr;
  std::string_view joiner;
  int joiner_precedence = 0;
  std::size_t operands = 1;
  const auto join_groups = [&] {
    left = earlier != nullptr ? nodes_.make({Syntax::binary, first_line, joiner}, {earlier, left}) : left;
    earlier = nullptr;
  };
  for (int precedence = 0; (precedence = precedence_of(token())) >= least_precedence; ++operands) {
    if (precedence != joiner_precedence) {
      join_groups();
      joiner_precedence = precedence;
      operands = 1;
    }
    if (operands >= Tree::kMaxNestedOperands && (at(Token::plus) || at(Token::bar))) {
      join_groups();
      earlier = left;
      joiner = take();
      left = arithmetic(precedence + 1);
      operands = 0;
    } else {
      const Label label{Syntax::binary, first_line, take()};
      left = nodes_.make(label, {left, arithmetic(precedence + 1)});
    }
  }
  join_groups();
  return left;
}

const Node* Parser::factor() {
  const Descent descent(*this);
  const std::uint32_t first_line = line();
  if (at(Token::plus) || at(Token::minus) || at(Token::tilde)) {
    const Label label{Syntax::unary, first_line, take()};
    return nodes_.make(label, {factor()});
  }
  const Node* const base =
      accept(Token::await) ? nodes_.make({Syntax::await, first_line}, {primary()}) : primary();
  if (!at(Token::double_star)) {
    return base;
  }
  const Label label{Syntax::binary, first_line, take()};
  return nodes_.make(label, {base, factor()});
}

}  // namespace elfcheck::python::syntax
