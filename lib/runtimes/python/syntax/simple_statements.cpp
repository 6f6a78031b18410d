// The statements that fit on a line.
#include <algorithm>
#include <string>

#include "python/syntax/parser.hpp"

namespace elfcheck::python::syntax {
namespace {

bool is_single_target(const Node* node) {
  return node->kind == Syntax::name || node->kind == Syntax::attribute || node->kind == Syntax::subscript;
}

bool is_target(const Node* node) {
  if (node->kind != Syntax::tuple && node->kind != Syntax::list) {
    return is_single_target(node);
  }
  return std::ranges::all_of(node->children, [](const Node* item) {
    return is_target(item->kind == Syntax::starred ? (*item)[0] : item);
  });
}

}  // namespace

void Parser::push_simple_statements() {
  do {
    nodes_.push(simple_statement());
  } while (accept(Token::semicolon) && !at(Token::newline));
  expect(Token::newline);
}

const Node* Parser::simple_statement() {
  const std::uint32_t first_line = line();
  const auto keyword = [&](Syntax kind) {
    take();
    return Label{kind, first_line};
  };
  switch (token()) {
    case Token::pass:
      return nodes_.make(keyword(Syntax::pass));
    case Token::break_:
      return nodes_.make(keyword(Syntax::break_));
    case Token::continue_:
      return nodes_.make(keyword(Syntax::continue_));
    case Token::return_: {
      const Label label = keyword(Syntax::return_);
      return nodes_.make(label, {at_expression() ? expressions() : nullptr});
    }
    case Token::raise: {
      const Label label = keyword(Syntax::raise);
      const Node* const exception = at_expression() ? expression() : nullptr;
      return nodes_.make(label,
                         {exception, exception != nullptr && accept(Token::from) ? expression() : nullptr});
    }
    case Token::assert_: {
      const Label label = keyword(Syntax::assert_);
      return nodes_.make(label, {expression(), accept(Token::comma) ? expression() : nullptr});
    }
    case Token::del:
      return delete_statement();
    case Token::global:
      return name_list(Syntax::global);
    case Token::nonlocal:
      return name_list(Syntax::nonlocal);
    case Token::import:
      return import_statement();
    case Token::from:
      return from_statement();
    default:
      return at_word("type") && peek() == Token::name ? type_statement() : assignment_or_expression();
  }
}

const Node* Parser::assignment_or_expression() {
  const std::uint32_t first_line = line();
  const Node* value = yield_or_expressions();
  if ((at(Token::colon) || at(Token::augmented)) && !is_single_target(value)) {
    fail("this cannot be assigned to");
  }
  if (accept(Token::colon)) {
    return nodes_.make({Syntax::annotated_assign, first_line},
                       {value, expression(), accept(Token::equals) ? yield_or_expressions() : nullptr});
  }
  if (at(Token::augmented)) {
    std::string_view operation = take();
    operation.remove_suffix(1);
    return nodes_.make({Syntax::augmented_assign, first_line, operation}, {value, yield_or_expressions()});
  }
  if (!at(Token::equals)) {
    return nodes_.make({Syntax::expression_statement, first_line}, {value});
  }
  const std::size_t mark = nodes_.mark();
  nodes_.push(nullptr);
  while (accept(Token::equals)) {
    nodes_.push(checked_target(value));
    value = yield_or_expressions();
  }
  nodes_.since(mark)[0] = value;
  return nodes_.finish({Syntax::assign, first_line}, mark);
}

const Node* Parser::type_statement() {
  const Label label{Syntax::pass, line()};
  take();
  expect(Token::name);
  if (at(Token::open_bracket)) {
    skip_brackets();
  }
  expect(Token::equals);
  expression();
  return nodes_.make(label);
}

const Node* Parser::delete_statement() {
  const Label label{Syntax::delete_, line()};
  take();
  const std::size_t mark = nodes_.mark();
  do {
    nodes_.push(checked_target(target()));
  } while (accept(Token::comma) && at_expression());
  return nodes_.finish(label, mark);
}

const Node* Parser::name_list(Syntax kind) {
  const Label label{kind, line()};
  take();
  const std::size_t mark = nodes_.mark();
  do {
    require(Token::name);
    nodes_.push(leaf(Syntax::name));
  } while (accept(Token::comma));
  return nodes_.finish(label, mark);
}

const Node* Parser::import_statement() {
  const Label label{Syntax::import, line()};
  take();
  const std::size_t mark = nodes_.mark();
  do {
    const std::uint32_t first_line = line();
    nodes_.push(alias(first_line, dotted_name(false)));
  } while (accept(Token::comma));
  return nodes_.finish(label, mark);
}

const Node* Parser::from_statement() {
  Label label{Syntax::import_from, line()};
  take();
  label.text = dotted_name(true);
  expect(Token::import);
  if (at(Token::star)) {
    return nodes_.make(label, {nodes_.make({Syntax::alias, line(), take()}, {nullptr})});
  }
  const std::size_t mark = nodes_.mark();
  const bool is_parenthesised = accept(Token::open_parenthesis);
  do {
    const std::uint32_t first_line = line();
    nodes_.push(alias(first_line, expect(Token::name)));
  } while (accept(Token::comma) && !(is_parenthesised && at(Token::close_parenthesis)));
  if (is_parenthesised) {
    expect(Token::close_parenthesis);
  }
  return nodes_.finish(label, mark);
}

const Node* Parser::alias(std::uint32_t first_line, std::string_view name) {
  const Node* new_name = nullptr;
  if (accept(Token::as)) {
    require(Token::name);
    new_name = leaf(Syntax::name);
  }
  return nodes_.make({Syntax::alias, first_line, name}, {new_name});
}

std::string_view Parser::dotted_name(bool may_be_relative) {
  const char* const begin = text().data();
  bool has_dots = false;
  while (may_be_relative && (accept(Token::dot) || accept(Token::ellipsis))) {
    has_dots = true;
  }
  if (!has_dots || at(Token::name)) {
    do {
      expect(Token::name);
    } while (accept(Token::dot));
  }
  const std::string_view written(begin, tokens_.position().previous_end);
  const auto is_spacing = [](unsigned char c) { return c <= ' ' || c == '\\'; };
  if (std::ranges::none_of(written, is_spacing)) {
    return written;
  }
  std::string name(written);
  std::erase_if(name, is_spacing);
  return nodes_.keep(name);
}

const Node* Parser::checked_target(const Node* target) const {
  if (!is_target(target)) {
    fail("this cannot be assigned to");
  }
  return target;
}

}  // namespace elfcheck::python::syntax
