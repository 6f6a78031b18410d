// Neighbouring string literals, and the fields of f-strings and t-strings.
#include <algorithm>
#include <string>

#include "python/syntax/escapes.hpp"
#include "python/syntax/parser.hpp"
#include "python/syntax/skip.hpp"
#include "support/text.hpp"

namespace elfcheck::python::syntax {

/// The value of a run of literal text. It stays a view of the source while it is one piece without escapes.
class JoinedText {
 public:
  void add(std::string_view written, StringPrefix prefix) {
    const bool has_escapes = !prefix.is_raw && contains(written, "\\");
    if (empty() && !has_escapes) {
      view_ = written;
      return;
    }
    copy_ += view_;
    view_ = {};
    if (has_escapes) {
      append_unescaped(copy_, written, prefix.is_bytes);
    } else {
      copy_ += written;
    }
  }

  bool empty() const { return view_.empty() && copy_.empty(); }

  std::string_view take(Builder& nodes) {
    const std::string_view value = copy_.empty() ? view_ : nodes.keep(copy_);
    view_ = {};
    copy_.clear();
    return value;
  }

 private:
  std::string_view view_;
  std::string copy_;
};

struct Parser::Literal {
  StringPrefix prefix;
  /// What is left to read before the closing quote, and the line where that starts.
  std::string_view rest;
  std::uint32_t line = 0;

  Literal(std::string_view token, std::uint32_t first_line) : line(first_line) {
    const std::size_t quote = token.find(token.back());
    const std::size_t size = quote_size(&token[quote]);
    prefix = *string_prefix(token.substr(0, quote));
    rest = token.substr(quote + size, token.size() - quote - 2 * size);
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest.substr(0, size);
    line += count_newlines(taken.data(), taken.data() + taken.size());
    rest.remove_prefix(taken.size());
    return taken;
  }

  /// Up to the next brace that is not part of \N{...}.
  std::string_view take_text() {
    std::size_t size = 0;
    for (; size < rest.size() && rest[size] != '{' && rest[size] != '}'; ++size) {
      if (rest[size] != '\\' || prefix.is_raw) {
        continue;
      }
      if (const std::string_view escape = rest.substr(size + 1); escape.starts_with("N{")) {
        size = std::min(rest.find('}', size), rest.size());
      } else if (escape.starts_with('\\')) {
        ++size;
      }
    }
    return take(size);
  }
};

const Node* Parser::strings() {
  Label label{Syntax::string, line()};
  const std::size_t mark = nodes_.mark();
  JoinedText pending;
  for (bool is_first = true; at(Token::string); is_first = false) {
    Literal literal(text(), line());
    if (is_first) {
      label.kind = literal.prefix.is_bytes ? Syntax::bytes : Syntax::string;
      label.variant = literal.prefix.is_template ? 1 : 0;
    }
    if (literal.prefix.is_bytes != (label.kind == Syntax::bytes) ||
        literal.prefix.is_template != (label.variant == 1)) {
      fail("literals of different kinds are joined");
    }
    if (literal.prefix.has_fields) {
      label.kind = Syntax::formatted_string;
      const Tokenizer::Position whole = tokens_.position();
      read_formatted(literal, pending, false);
      tokens_.return_to(whole);
    } else {
      pending.add(literal.rest, literal.prefix);
    }
    take();
  }
  if (label.kind == Syntax::formatted_string) {
    push_text(pending, label.line);
  } else {
    label.text = pending.take(nodes_);
  }
  return nodes_.finish(label, mark);
}

/// A field's format ends before its closing brace, and has no doubled braces.
void Parser::read_formatted(Literal& literal, JoinedText& pending, bool is_format) {
  for (;;) {
    pending.add(literal.take_text(), literal.prefix);
    if (literal.rest.empty() || (is_format && literal.rest[0] == '}')) {
      return;
    }
    const std::string_view brace = literal.take(1);
    if (!is_format && literal.rest.starts_with(brace)) {
      pending.add(literal.take(1), literal.prefix);
    } else if (brace == "{") {
      push_field(literal, pending);
    } else {
      throw SyntaxError{brace, "a single } stands in a formatted string"};
    }
  }
}

/// The token that ends the expression is never passed, as what follows it is not code.
void Parser::push_field(Literal& literal, JoinedText& pending) {
  const Descent descent(*this);
  const auto take_until_token = [&] {
    return literal.take(static_cast<std::size_t>(text().data() - literal.rest.data()));
  };
  Label label{Syntax::field, literal.line};
  tokens_.start_field(literal.rest, literal.line);
  const Node* const value = yield_or_expressions();
  const bool shows_source = accept(Token::equals);
  if (shows_source) {
    pending.add(take_until_token(), {.is_raw = true});
  }
  push_text(pending, label.line);
  if (accept(Token::exclamation)) {
    if (!at_word("r") && !at_word("s") && !at_word("a")) {
      fail();
    }
    label.variant = static_cast<std::uint8_t>(take()[0]);
  }
  take_until_token();
  const Node* format = nullptr;
  // In {x:=5} the = is the format's alignment.
  if (at(Token::colon) || at(Token::walrus)) {
    literal.take(1);
    const Label format_label{Syntax::formatted_string, literal.line};
    const std::size_t mark = nodes_.mark();
    read_formatted(literal, pending, true);
    push_text(pending, format_label.line);
    format = nodes_.finish(format_label, mark);
  } else if (shows_source && label.variant == 0) {
    label.variant = 'r';
  }
  if (literal.take(1) != "}") {
    fail();
  }
  nodes_.push(nodes_.make(label, {value, format}));
}

void Parser::push_text(JoinedText& pending, std::uint32_t first_line) {
  if (!pending.empty()) {
    nodes_.push(nodes_.make({Syntax::string, first_line, pending.take(nodes_)}));
  }
}

}  // namespace elfcheck::python::syntax
