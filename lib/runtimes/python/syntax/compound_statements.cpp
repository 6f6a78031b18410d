// Blocks, and the statements that hold them, apart from `match`.
#include <algorithm>

#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {

void Parser::push_statements_until(Token end) {
  while (!at(end)) {
    push_statement();
  }
}

void Parser::push_statement() {
  const std::uint32_t first_line = line();
  switch (token()) {
    case Token::if_:
      return nodes_.push(if_statement());
    case Token::while_:
      return nodes_.push(while_statement());
    case Token::for_:
      return nodes_.push(for_statement(first_line, false));
    case Token::with:
      return nodes_.push(with_statement(first_line, false));
    case Token::try_:
      return nodes_.push(try_statement());
    case Token::at:
    case Token::def:
    case Token::class_:
      return nodes_.push(definition());
    case Token::async:
      if (peek() == Token::def) {
        return nodes_.push(definition());
      }
      take();
      return nodes_.push(at(Token::with) ? with_statement(first_line, true)
                                         : for_statement(first_line, true));
    case Token::indent:
      fail("unexpected indentation");
    default:
      return at_match_statement() ? nodes_.push(match_statement()) : push_simple_statements();
  }
}

/// What follows a colon. It has at least one statement.
void Parser::push_suite() {
  if (!accept(Token::newline)) {
    push_simple_statements();
    return;
  }
  expect(Token::indent);
  push_statement();
  push_statements_until(Token::dedent);
  take();
}

const Node* Parser::block() {
  const Descent descent(*this);
  expect(Token::colon);
  const std::size_t mark = nodes_.mark();
  push_suite();
  return nodes_.finish({Syntax::block, nodes_.since(mark).front()->line}, mark);
}

const Node* Parser::else_block() { return accept(Token::else_) ? block() : nullptr; }

/// Gathers the branches first, since their number decides the shape.
const Node* Parser::if_statement() {
  const std::uint32_t first_line = line();
  const std::size_t mark = nodes_.mark();
  do {
    const Label label{Syntax::if_, line()};
    take();
    nodes_.push(nodes_.make(label, {named_expression(), block(), nullptr}));
  } while (at(Token::elif));
  const Node* otherwise = else_block();
  if (nodes_.since(mark).size() > Tree::kMaxNestedBranches) {
    return branches_as_match(mark, first_line, otherwise);
  }
  for (;;) {
    const Node* branch = nodes_.pop();
    if (otherwise != nullptr) {
      branch = nodes_.make({Syntax::if_, branch->line}, {(*branch)[0], (*branch)[1], otherwise});
    }
    if (nodes_.mark() == mark) {
      return branch;
    }
    otherwise = nodes_.make({Syntax::block, branch->line}, {branch});
  }
}

const Node* Parser::branches_as_match(std::size_t mark, std::uint32_t first_line, const Node* otherwise) {
  const auto guarded_case = [&](std::uint32_t case_line, const Node* guard, const Node* suite) {
    return nodes_.make({Syntax::case_, case_line},
                       {nodes_.make({Syntax::name, case_line, "_"}), guard, suite});
  };
  for (const Node*& branch : nodes_.since(mark)) {
    branch = guarded_case(branch->line, (*branch)[0], (*branch)[1]);
  }
  if (otherwise != nullptr) {
    nodes_.push(guarded_case(otherwise->line, nullptr, otherwise));
  }
  nodes_.push(nodes_.make({Syntax::constant, first_line, "None"}));
  std::ranges::rotate(nodes_.since(mark), nodes_.since(mark).end() - 1);
  return nodes_.finish({Syntax::match, first_line}, mark);
}

const Node* Parser::while_statement() {
  const Label label{Syntax::while_, line()};
  take();
  return nodes_.make(label, {named_expression(), block(), else_block()});
}

const Node* Parser::for_statement(std::uint32_t first_line, bool is_async) {
  expect(Token::for_);
  const Node* const variables = targets();
  expect(Token::in);
  return nodes_.make({Syntax::for_, first_line, {}, is_async},
                     {variables, expressions(), block(), else_block()});
}

const Node* Parser::with_statement(std::uint32_t first_line, bool is_async) {
  take();
  const std::size_t mark = nodes_.mark();
  nodes_.push(nullptr);
  const bool is_parenthesised = at_parenthesised_items() && accept(Token::open_parenthesis);
  do {
    const Node* const value = expression();
    nodes_.push(nodes_.make({Syntax::with_item, value->line},
                            {value, accept(Token::as) ? checked_target(target()) : nullptr}));
  } while (accept(Token::comma) && !(is_parenthesised && at(Token::close_parenthesis)));
  if (is_parenthesised) {
    expect(Token::close_parenthesis);
  }
  const Node* const suite = block();
  nodes_.since(mark)[0] = suite;
  return nodes_.finish({Syntax::with, first_line, {}, is_async}, mark);
}

/// Parentheses hold the items if they reach the colon and hold nothing that only an expression may.
bool Parser::at_parenthesised_items() {
  if (!at(Token::open_parenthesis) || peek() == Token::close_parenthesis) {
    return false;
  }
  const Tokenizer::Position start = tokens_.position();
  bool is_expression = false;
  while (tokens_.position().open_brackets >= start.open_brackets && !at(Token::end)) {
    const bool item_follows = at(Token::open_parenthesis) || at(Token::comma);
    take();
    if (tokens_.position().open_brackets == start.open_brackets) {
      is_expression |=
          at(Token::for_) || at(Token::yield) || at(Token::walrus) || (item_follows && at(Token::star));
    }
  }
  const bool holds_items = !is_expression && accept(Token::close_parenthesis) && at(Token::colon);
  tokens_.return_to(start);
  return holds_items;
}

const Node* Parser::try_statement() {
  const std::uint32_t first_line = line();
  take();
  const std::size_t mark = nodes_.mark();
  nodes_.push(block());
  nodes_.push(nullptr);
  nodes_.push(nullptr);
  const bool has_handlers = at(Token::except);
  bool is_for_groups = false;
  while (at(Token::except)) {
    nodes_.push(handler(is_for_groups));
  }
  if (!has_handlers) {
    require(Token::finally);
  }
  const Node* const otherwise = else_block();
  const Node* const last = accept(Token::finally) ? block() : nullptr;
  nodes_.since(mark)[1] = otherwise;
  nodes_.since(mark)[2] = last;
  return nodes_.finish({Syntax::try_, first_line, {}, is_for_groups}, mark);
}

const Node* Parser::handler(bool& is_for_groups) {
  Label label{Syntax::handler, line()};
  take();
  is_for_groups |= accept(Token::star);
  const Node* const type = at(Token::colon) ? nullptr : one_or_tuple(&Parser::expression);
  if (accept(Token::as)) {
    label.text = expect(Token::name);
  }
  return nodes_.make(label, {type, block()});
}

const Node* Parser::definition() {
  const std::size_t mark = nodes_.mark();
  nodes_.push(nullptr);
  nodes_.push(nullptr);
  while (accept(Token::at)) {
    nodes_.push(named_expression());
    expect(Token::newline);
  }
  Label label{at(Token::class_) ? Syntax::class_ : Syntax::function, line()};
  label.variant = accept(Token::async) ? 1 : 0;
  expect(label.kind == Syntax::class_ ? Token::class_ : Token::def);
  label.text = expect(Token::name);
  // Type parameters are evaluated only on demand, and the tree leaves them out.
  if (at(Token::open_bracket)) {
    skip_brackets();
  }
  const Node* signature = nullptr;
  if (label.kind == Syntax::class_) {
    const std::size_t arguments = nodes_.mark();
    if (at(Token::open_parenthesis)) {
      push_arguments();
    }
    signature = nodes_.finish({Syntax::arguments, label.line}, arguments);
  } else {
    expect(Token::open_parenthesis);
    signature = parameters(Token::close_parenthesis);
    if (accept(Token::arrow)) {
      expression();
    }
  }
  const Node* const body = lazy_body();
  nodes_.since(mark)[0] = signature;
  nodes_.since(mark)[1] = body;
  return nodes_.finish(label, mark);
}

const Node* Parser::lazy_body() {
  require(Token::colon);
  // Each body around a line skips it once more.
  if (enclosing_bodies_ == Tokenizer::kMaxIndents) {
    throw TooDeep{};
  }
  return nodes_.make(
      {Syntax::body, line(), tokens_.skip_body(), static_cast<std::uint8_t>(enclosing_bodies_ + 1)});
}

/// Takes the `end` too. A lambda's is the colon, so it can have no annotations.
const Node* Parser::parameters(Token end) {
  const Label label{Syntax::parameters, line()};
  const std::size_t mark = nodes_.mark();
  bool has_slash = false;
  Passing usual = Passing::either;
  const auto push_parameter = [&](Passing passing) {
    const Label own{Syntax::parameter, line(), expect(Token::name), static_cast<std::uint8_t>(passing)};
    if (end != Token::colon && accept(Token::colon)) {
      starred_or_expression();
    }
    nodes_.push(nodes_.make(own, {passing == usual && accept(Token::equals) ? expression() : nullptr}));
  };
  while (!at(end)) {
    if (usual == Passing::either && !has_slash && accept(Token::slash)) {
      has_slash = true;
      for (const Node*& before : nodes_.since(mark)) {
        constexpr auto kPassing = static_cast<std::uint8_t>(Passing::positional_only);
        before = nodes_.make({Syntax::parameter, before->line, before->text, kPassing}, {(*before)[0]});
      }
    } else if (usual == Passing::either && accept(Token::star)) {
      if (!at(Token::comma)) {
        push_parameter(Passing::rest);
      }
      usual = Passing::keyword_only;
    } else if (accept(Token::double_star)) {
      push_parameter(Passing::keyword_rest);
      accept(Token::comma);
      break;
    } else {
      push_parameter(usual);
    }
    if (!accept(Token::comma)) {
      break;
    }
  }
  expect(end);
  return nodes_.finish(label, mark);
}

}  // namespace elfcheck::python::syntax
