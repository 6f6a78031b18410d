// Atoms, displays and comprehensions, and the calls, attributes and subscripts that follow them.
#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {

const Node* Parser::primary() {
  const std::uint32_t first_line = line();
  for (const Node* value = atom();;) {
    if (accept(Token::dot)) {
      value = nodes_.make({Syntax::attribute, first_line, expect(Token::name)}, {value});
    } else if (at(Token::open_parenthesis)) {
      const std::size_t mark = nodes_.mark();
      nodes_.push(value);
      push_arguments();
      value = nodes_.finish({Syntax::call, first_line}, mark);
    } else if (accept(Token::open_bracket)) {
      value = nodes_.make({Syntax::subscript, first_line}, {value, subscript_index()});
      expect(Token::close_bracket);
    } else {
      return value;
    }
  }
}

const Node* Parser::atom() {
  switch (token()) {
    case Token::name:
      return leaf(Syntax::name);
    case Token::number:
      return leaf(Syntax::number);
    case Token::constant:
    case Token::ellipsis:
      return leaf(Syntax::constant);
    case Token::string:
      return strings();
    case Token::open_parenthesis:
      return parenthesised();
    case Token::open_bracket:
      return list_display();
    case Token::open_brace:
      return brace_display();
    default:
      fail();
  }
}

const Node* Parser::parenthesised() {
  const Label tuple{Syntax::tuple, line()};
  take();
  if (accept(Token::close_parenthesis)) {
    return nodes_.make(tuple);
  }
  const bool is_yield = at(Token::yield);
  const Node* value = is_yield ? yield_or_expressions() : starred_or_named();
  if (!is_yield && at(Token::comma)) {
    return items_after(value, tuple, Token::close_parenthesis);
  }
  if (value->kind == Syntax::starred) {
    fail();
  }
  if (!is_yield && at_clause()) {
    value = comprehension({Syntax::generator, tuple.line}, value);
  }
  expect(Token::close_parenthesis);
  return value;
}

const Node* Parser::list_display() {
  const Label list{Syntax::list, line()};
  take();
  if (accept(Token::close_bracket)) {
    return nodes_.make(list);
  }
  const Node* const first = starred_or_named();
  if (!at_clause()) {
    return items_after(first, list, Token::close_bracket);
  }
  const Node* const value = comprehension({Syntax::list_comprehension, list.line}, first);
  expect(Token::close_bracket);
  return value;
}

const Node* Parser::brace_display() {
  const std::uint32_t first_line = line();
  take();
  if (accept(Token::close_brace)) {
    return nodes_.make({Syntax::dict, first_line});
  }
  if (at(Token::double_star)) {
    return dict_display(first_line, nullptr);
  }
  const Node* const first = starred_or_named();
  if (at(Token::colon) && first->kind != Syntax::starred) {
    return dict_display(first_line, first);
  }
  if (!at_clause()) {
    return items_after(first, {Syntax::set, first_line}, Token::close_brace);
  }
  const Node* const value = comprehension({Syntax::set_comprehension, first_line}, first);
  expect(Token::close_brace);
  return value;
}

/// At the colon after the first key or, if that is null, at the **.
const Node* Parser::dict_display(std::uint32_t first_line, const Node* first_key) {
  const std::size_t mark = nodes_.mark();
  const auto push_entry = [&](const Node* key) {
    expect(key != nullptr ? Token::colon : Token::double_star);
    nodes_.push(key);
    nodes_.push(expression());
  };
  push_entry(first_key);
  const Node* value = nullptr;
  if (first_key != nullptr && at_clause()) {
    value = comprehension({Syntax::dict_comprehension, first_line},
                          nodes_.finish({Syntax::tuple, first_key->line}, mark));
  } else {
    while (accept(Token::comma) && !at(Token::close_brace)) {
      push_entry(at(Token::double_star) ? nullptr : expression());
    }
    value = nodes_.finish({Syntax::dict, first_line}, mark);
  }
  expect(Token::close_brace);
  return value;
}

const Node* Parser::items_after(const Node* first, const Label& label, Token end) {
  const std::size_t mark = nodes_.mark();
  nodes_.push(first);
  while (accept(Token::comma) && !at(end)) {
    nodes_.push(starred_or_named());
  }
  expect(end);
  return nodes_.finish(label, mark);
}

const Node* Parser::comprehension(const Label& label, const Node* element) {
  if (element->kind == Syntax::starred) {
    fail();
  }
  const std::size_t mark = nodes_.mark();
  nodes_.push(element);
  while (at_clause()) {
    const Label clause{Syntax::clause, line(), {}, accept(Token::async)};
    const std::size_t clause_mark = nodes_.mark();
    expect(Token::for_);
    nodes_.push(targets());
    expect(Token::in);
    do {
      nodes_.push(boolean(Token::or_));
    } while (accept(Token::if_));
    nodes_.push(nodes_.finish(clause, clause_mark));
  }
  return nodes_.finish(label, mark);
}

/// With both parentheses.
void Parser::push_arguments() {
  const Label generator{Syntax::generator, line()};
  take();
  while (!at(Token::close_parenthesis)) {
    const std::uint32_t first_line = line();
    if (accept(Token::double_star)) {
      nodes_.push(nodes_.make({Syntax::keyword, first_line}, {expression()}));
    } else if (const Node* const value = starred_or_named();
               value->kind == Syntax::name && accept(Token::equals)) {
      nodes_.push(nodes_.make({Syntax::keyword, first_line, value->text}, {expression()}));
    } else {
      nodes_.push(at_clause() ? comprehension(generator, value) : value);
    }
    if (!accept(Token::comma)) {
      break;
    }
  }
  expect(Token::close_parenthesis);
}

const Node* Parser::subscript_index() {
  const Label tuple{Syntax::tuple, line()};
  const Node* const first = slice();
  if (!at(Token::comma) && first->kind != Syntax::starred) {
    return first;
  }
  const std::size_t mark = nodes_.mark();
  nodes_.push(first);
  while (accept(Token::comma) && !at(Token::close_bracket)) {
    nodes_.push(slice());
  }
  return nodes_.finish(tuple, mark);
}

const Node* Parser::slice() {
  if (at(Token::star)) {
    return starred_or_expression();
  }
  const Label label{Syntax::slice, line()};
  const Node* const lower = at(Token::colon) ? nullptr : named_expression();
  if (!accept(Token::colon)) {
    return lower;
  }
  const auto bound = [&] { return at_expression() ? expression() : nullptr; };
  return nodes_.make(label, {lower, bound(), accept(Token::colon) ? bound() : nullptr});
}

}  // namespace elfcheck::python::syntax
