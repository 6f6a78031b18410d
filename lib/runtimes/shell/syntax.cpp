#include "shell/syntax.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "shell/parser.hpp"
#include "support/text.hpp"

namespace elfcheck::shell {

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  constexpr int kMaxNesting = 60;
  if (parser.depth_ == kMaxNesting) {
    parser.fail();
  }
  ++parser.depth_;
}

void Parser::fail(std::string construct) const { throw SyntaxError{line_, std::move(construct)}; }

std::string_view Parser::cut(std::size_t size) {
  const std::string_view piece = rest_.substr(0, size);
  rest_.remove_prefix(piece.size());
  line_ += static_cast<std::uint32_t>(std::ranges::count(piece, '\n'));
  return piece;
}

void Parser::skip_blanks() {
  while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with("\\\n")) {
    cut(rest_[0] == '\\' ? 2 : 1);
  }
  cut(rest_.starts_with('#') ? rest_.find('\n') : 0);
}

void Parser::skip_newlines() {
  while (accept("\n")) {
    read_documents();
  }
}

bool Parser::accept(std::string_view sign) {
  skip_blanks();
  return rest_.starts_with(sign) && !cut(sign.size()).empty();
}

bool Parser::at_keyword(std::string_view keyword) {
  skip_blanks();
  return rest_.starts_with(keyword) && contains(" \t\n;&|()<>", rest_.substr(keyword.size(), 1));
}

bool Parser::accept_keyword(std::string_view keyword) { return at_keyword(keyword) && accept(keyword); }

void Parser::expect_keyword(std::string_view keyword) {
  if (!accept_keyword(keyword)) {
    fail();
  }
}

bool Parser::at_end_of_list() {
  constexpr auto kClosers =
      std::to_array<std::string_view>({"then", "else", "elif", "fi", "do", "done", "esac", "}"});
  skip_blanks();
  return rest_.empty() || rest_.starts_with(')') || rest_.starts_with(";;") || rest_.starts_with(";&") ||
         std::ranges::any_of(kClosers, [&](std::string_view closer) { return at_keyword(closer); });
}

Script Parser::script() {
  Script script;
  const bool has_carriage_returns = contains(rest_, "\r\n");
  try {
    for (skip_newlines(); !rest_.empty(); skip_newlines()) {
      Node line = list(true);
      if (!rest_.empty() && !rest_.starts_with('\n')) {
        fail();
      }
      script.commands.parts.push_back(std::move(line));
    }
  } catch (SyntaxError& error) {
    if (error.construct.empty() && has_carriage_returns) {
      error.construct = kWindowsLineEndings;
    }
    script.error = std::move(error);
  }
  return script;
}

Node Parser::list(bool is_one_line) {
  Node list{.line = line_};
  for (bool goes_on = true; goes_on;) {
    if (!is_one_line) {
      skip_newlines();
    }
    if (at_end_of_list() || rest_.starts_with('\n')) {
      break;
    }
    Node item = chain();
    if (accept("&")) {
      list.parts.push_back({.kind = Node::Kind::background, .line = item.line});
      list.parts.back().parts.push_back(std::move(item));
    } else {
      list.parts.push_back(std::move(item));
      goes_on = !at_end_of_list() && (accept(";") || rest_.starts_with('\n'));
    }
  }
  return list;
}

Node Parser::chain() {
  Node chain{.kind = Node::Kind::chain, .line = line_};
  chain.parts.push_back(pipeline());
  for (skip_blanks(); rest_.starts_with("&&") || rest_.starts_with("||"); skip_blanks()) {
    chain.operators.emplace_back(cut(2));
    skip_newlines();
    chain.parts.push_back(pipeline());
  }
  return chain.parts.size() == 1 ? std::move(chain.parts[0]) : std::move(chain);
}

Node Parser::pipeline() {
  const Nesting nesting(*this);
  if (dialect_ == Dialect::bash && accept_keyword("time")) {
    accept_keyword("-p");
  }
  Node pipeline{.kind = Node::Kind::pipeline, .line = line_};
  if (accept_keyword("!")) {
    pipeline.kind = Node::Kind::negation;
    pipeline.parts.push_back(this->pipeline());
    return pipeline;
  }
  pipeline.parts.push_back(command());
  for (skip_blanks(); rest_.starts_with('|') && !rest_.starts_with("||"); skip_blanks()) {
    cut(rest_.starts_with("|&") && dialect_ == Dialect::bash ? 2 : 1);
    skip_newlines();
    pipeline.parts.push_back(command());
  }
  return pipeline.parts.size() == 1 ? std::move(pipeline.parts[0]) : std::move(pipeline);
}

Node Parser::command() {
  skip_blanks();
  const std::uint32_t line = line_;
  std::optional<Node> node = compound();
  if (!node) {
    return simple();
  }
  node->line = line;
  while (read_redirection(*node)) {
  }
  return *std::move(node);
}

std::optional<Node> Parser::compound() {
  Node node;
  if (dialect_ == Dialect::bash && accept("((")) {
    node.kind = Node::Kind::arithmetic;
    node.words.push_back(arithmetic());
  } else if (accept("(")) {
    node.kind = Node::Kind::subshell;
    node.parts.push_back(list());
    if (!accept(")")) {
      fail();
    }
  } else if (accept_keyword("{")) {
    node = list();
    expect_keyword("}");
  } else if (accept_keyword("if")) {
    node = choice();
  } else if (accept_keyword("for")) {
    node = for_loop();
  } else if (at_keyword("while") || at_keyword("until")) {
    node.kind =
        cut(std::string_view("while").size()) == "while" ? Node::Kind::while_loop : Node::Kind::until_loop;
    node.parts.push_back(list());
    node.parts.push_back(loop_body());
  } else if (accept_keyword("case")) {
    node = cases();
  } else if (dialect_ != Dialect::dash && accept_keyword("[[")) {
    node = extended_test();
  } else if (accept_keyword("function")) {
    if (dialect_ == Dialect::dash) {
      fail("the keyword `function`");
    }
    node = function(word());
  } else {
    return std::nullopt;
  }
  return node;
}

Node Parser::function(Word name) {
  const Nesting nesting(*this);
  if (accept("(") && !accept(")")) {
    fail();
  }
  skip_newlines();
  Node node{.kind = Node::Kind::function, .line = line_};
  node.words.push_back(std::move(name));
  node.parts.push_back(command());
  return node;
}

Node Parser::simple() {
  Node node{.kind = Node::Kind::simple, .line = line_};
  while (true) {
    if (read_redirection(node)) {
      continue;
    }
    if (!at_word()) {
      break;
    }
    node.words.push_back(word());
  }
  if (node.words.size() == 1 && rest_.starts_with('(')) {
    return function(std::move(node.words[0]));
  }
  if (node.words.empty() && node.redirections.empty()) {
    fail();
  }
  return node;
}

Node Parser::choice() {
  Node node{.kind = Node::Kind::choice};
  do {
    node.parts.push_back(list());
    expect_keyword("then");
    node.parts.push_back(list());
  } while (accept_keyword("elif"));
  if (accept_keyword("else")) {
    node.parts.push_back(list());
  }
  expect_keyword("fi");
  return node;
}

Node Parser::loop_body() {
  accept(";");
  skip_newlines();
  expect_keyword("do");
  Node body = list();
  expect_keyword("done");
  return body;
}

Node Parser::for_loop() {
  Node node{.kind = Node::Kind::for_each};
  if (accept("((")) {
    if (dialect_ != Dialect::bash) {
      fail("a `for` that counts");
    }
    node.kind = Node::Kind::counting;
    for (int count = 0; count < 2; ++count) {
      read_text(node.words.emplace_back(), Place::arithmetic, true, ";");
      cut(1);
    }
    node.words.push_back(arithmetic());
  } else {
    node.words.push_back(word());
    skip_newlines();
    if (accept_keyword("in")) {
      while (at_word()) {
        node.words.push_back(word());
      }
    } else {
      node.words.push_back({{.kind = Part::Kind::parameter, .is_quoted = true, .text = "@"}});
    }
  }
  node.parts.push_back(loop_body());
  return node;
}

Node Parser::cases() {
  Node node{.kind = Node::Kind::cases};
  node.words.push_back(word());
  skip_newlines();
  expect_keyword("in");
  for (skip_newlines(); !accept_keyword("esac"); skip_newlines()) {
    accept("(");
    std::vector<Word> patterns;
    do {
      patterns.push_back(word());
    } while (accept("|"));
    if (!accept(")")) {
      fail();
    }
    Node& branch = node.parts.emplace_back(list());
    branch.words = std::move(patterns);
    branch.operators = {accept(";;&") ? ";;&" : accept(";&") ? ";&" : ";;"};
    if (branch.operators[0] == ";;" ? !accept(";;") && !at_keyword("esac") : dialect_ != Dialect::bash) {
      fail();
    }
  }
  return node;
}

Node Parser::extended_test() {
  constexpr auto kSigns = std::to_array<std::string_view>({"&&", "||", "(", ")", "<", ">"});
  const bool is_bash = dialect_ == Dialect::bash;
  Node node{.kind = Node::Kind::extended_test};
  for (skip_newlines(); !accept_keyword("]]"); skip_newlines()) {
    if (!is_bash && rest_.starts_with('(')) {
      fail("brackets in `[[`");
    }
    if (is_bash && !node.words.empty() && plain_text(node.words.back()) == "=~") {
      node.words.push_back(word(Place::regular_expression));
    } else if (const auto* sign =
                   std::ranges::find_if(kSigns, [&](std::string_view each) { return accept(each); });
               sign != kSigns.end()) {
      node.words.push_back({{.text = std::string(*sign)}});
    } else {
      node.words.push_back(word());
    }
  }
  return node;
}

bool Parser::read_redirection(Node& node) {
  constexpr auto kOperations = std::to_array<std::string_view>(
      {"&>>", "&>", "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">"});
  skip_blanks();
  const std::size_t digits = !rest_.empty() && is_digit(rest_[0]) ? 1 : 0;
  const std::string_view after = rest_.substr(digits);
  const auto* operation =
      std::ranges::find_if(kOperations, [&](std::string_view each) { return after.starts_with(each); });
  if (operation == kOperations.end() || after.starts_with("<(") || after.starts_with(">(") ||
      (after[0] == '&' && (dialect_ == Dialect::dash || digits != 0))) {
    return false;
  }
  if (*operation == "<<<" && dialect_ != Dialect::bash) {
    fail("a here-string");
  }
  const int descriptor = digits != 0 ? rest_[0] - '0' : after[0] == '<' ? 0 : 1;
  cut(digits + operation->size());
  const auto target = std::make_shared<Word>(word());
  if (*operation == "<<" || *operation == "<<-") {
    Document& document =
        documents_.emplace_back(Document{.strips_tabs = *operation == "<<-", .body = target});
    for (const Part& part : std::exchange(*target, {})) {
      document.delimiter += part.text;
      document.is_quoted = document.is_quoted || part.is_quoted;
    }
  }
  node.redirections.push_back({descriptor, std::string(*operation), target});
  return true;
}

void Parser::read_documents() {
  for (const Document& document : std::exchange(documents_, {})) {
    const std::uint32_t first_line = line_;
    std::string body;
    while (!rest_.empty()) {
      std::string_view line = cut(rest_.find('\n'));
      cut(1);
      line.remove_prefix(document.strips_tabs ? std::min(line.find_first_not_of('\t'), line.size()) : 0);
      if (line == document.delimiter) {
        break;
      }
      body.append(line).push_back('\n');
    }
    if (document.is_quoted) {
      document.body->push_back({.is_quoted = true, .text = std::move(body)});
    } else {
      Parser(body, dialect_, first_line, depth_).read_text(*document.body, Place::document, true, "");
    }
  }
}

Script parse(std::string_view text, Dialect dialect) { return Parser(text, dialect).script(); }

}  // namespace elfcheck::shell
