#include "shell/syntax.hpp"

#include <algorithm>
#include <utility>

#include "support/text.hpp"

namespace elfcheck::shell {
namespace {

using Kind = Node::Kind;

constexpr int kMaxNesting = 40;

struct NotUnderstood {};

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) { advance(); }

  Node script() {
    Node all = list();
    return token_.empty() ? all : throw NotUnderstood();
  }

 private:
  bool at(std::initializer_list<std::string_view> tokens) const {
    return std::ranges::find(tokens, token_) != tokens.end();
  }
  bool at_word() const { return !token_.empty() && !at({"\n", ";", ";;", "&", "&&", "|", "||", "(", ")"}); }

  std::string take() {
    std::string token(token_);
    advance();
    return token;
  }
  bool accept(std::string_view token) { return token_ == token && !take().empty(); }
  void expect(std::string_view token) {
    if (!accept(token)) {
      throw NotUnderstood();
    }
  }
  void skip_newlines() {
    while (accept("\n")) {
    }
  }

  void skip_blanks() {
    while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with("\\\n") ||
           rest_.starts_with("\r\n")) {
      rest_.remove_prefix(rest_[0] == '\\' ? 2 : 1);
    }
    rest_.remove_prefix(rest_.starts_with('#') ? std::min(rest_.find('\n'), rest_.size()) : 0);
  }

  std::string_view cut(std::size_t size) {
    const std::string_view piece = rest_.substr(0, size);
    rest_.remove_prefix(piece.size());
    return piece;
  }

  std::string_view cut_word() {
    std::size_t end = 0;
    while (end < rest_.size() &&
           (!contains(" \t\r\n;&|()<>", rest_.substr(end, 1)) ||
            (rest_[end] == '(' && end > 0 && contains("=@!+*?", rest_.substr(end - 1, 1))))) {
      end += unit_length(rest_.substr(end));
    }
    return cut(std::max(end, std::size_t{1}));
  }

  /// Redirections change nothing that matters here.
  bool skip_redirection() {
    const std::size_t start = std::min(rest_.substr(0, 4).find_first_not_of("0123456789&"), rest_.size());
    if (start == rest_.size() || (rest_[start] != '<' && rest_[start] != '>') || rest_.starts_with("&&")) {
      return false;
    }
    const std::string_view sign = cut(rest_.find_first_not_of("<>&|-", start));
    skip_blanks();
    const std::string_view target = sign.ends_with("&-")     ? ""
                                    : rest_.starts_with('(') ? cut(unit_length(rest_))
                                                             : cut_word();
    if (sign.ends_with("<<-") || (sign.ends_with("<<") && !sign.ends_with("<<<"))) {
      documents_.push_back(trim(target, "'\"\\"));
    }
    return true;
  }

  void advance() {
    for (skip_blanks(); !in_test_ && skip_redirection(); skip_blanks()) {
    }
    if (rest_.starts_with(";;") || rest_.starts_with("&&") || rest_.starts_with("||")) {
      token_ = cut(2);
    } else {
      token_ = rest_.starts_with("((") ? cut(unit_length(rest_)) : cut_word();
    }
    in_test_ = token_ == "[[" || (in_test_ && token_ != "]]");
    for (const std::string_view end :
         token_ == "\n" ? std::exchange(documents_, {}) : decltype(documents_)()) {
      while (!rest_.empty() && trim(cut(std::min(rest_.find('\n'), rest_.size()) + 1)) != end) {
      }
    }
  }

  Node list() {
    Node all;
    for (skip_newlines();
         !token_.empty() && !at({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;"});
         skip_newlines()) {
      Node one = chain();
      if (accept("&")) {
        all.parts.emplace_back(Node{Kind::subshell}).parts.push_back(std::move(one));
      } else {
        all.parts.push_back(std::move(one));
        accept(";");
      }
    }
    return all;
  }

  Node chain() {
    Node all{Kind::chain};
    all.parts.push_back(pipeline());
    while (at({"&&", "||"})) {
      all.words.push_back(take());
      skip_newlines();
      all.parts.push_back(pipeline());
    }
    return all;
  }

  Node pipeline() {
    Node all{accept("!") ? Kind::negation : Kind::list};
    all.parts.push_back(command());
    while (accept("|")) {
      accept("&");
      skip_newlines();
      all.kind = Kind::subshell;
      all.parts.push_back(command());
    }
    return all;
  }

  Node command() {
    if (++depth_ > kMaxNesting) {
      throw NotUnderstood();
    }
    Node node = accept("if")                         ? choice()
                : accept("for")                      ? for_each()
                : accept("while") || accept("until") ? loop()
                : accept("case")                     ? cases()
                : accept("{")                        ? closed_by("}", Kind::list)
                : accept("(")                        ? closed_by(")", Kind::subshell)
                : accept("function")                 ? function(take())
                                                     : simple();
    --depth_;
    return node;
  }

  Node closed_by(std::string_view closing, Kind kind) {
    Node node{kind};
    node.parts.push_back(list());
    expect(closing);
    return node;
  }

  Node choice() {
    Node node{Kind::choice};
    do {
      node.parts.push_back(closed_by("then", Kind::list));
      node.parts.push_back(list());
    } while (accept("elif"));
    if (accept("else")) {
      node.parts.push_back(list());
    }
    expect("fi");
    return node;
  }

  Node loop() {
    list();
    expect("do");
    return closed_by("done", Kind::loop);
  }

  Node for_each() {
    if (token_.starts_with("((")) {
      return loop();
    }
    Words words{take()};
    skip_newlines();
    if (!accept("in")) {
      words.emplace_back("\"$@\"");
    } else {
      while (at_word()) {
        words.push_back(take());
      }
    }
    accept(";");
    skip_newlines();
    expect("do");
    Node node = closed_by("done", Kind::for_each);
    node.words = std::move(words);
    return node;
  }

  Node cases() {
    Node node{Kind::cases, {take()}};
    skip_newlines();
    expect("in");
    for (skip_newlines(); !accept("esac"); skip_newlines()) {
      accept("(");
      Words patterns{take()};
      while (accept("|")) {
        patterns.push_back(take());
      }
      expect(")");
      node.parts.emplace_back(list()).words = std::move(patterns);
      accept(";;");
    }
    return node;
  }

  Node function(std::string name) {
    if (accept("(")) {
      expect(")");
    }
    skip_newlines();
    Node node{Kind::function, {std::move(name)}};
    node.parts.push_back(command());
    return node;
  }

  Node simple() {
    Node node{Kind::simple};
    while (at_word() || (in_test_ && !token_.empty())) {
      node.words.push_back(take());
    }
    if (node.words.size() == 1 && token_ == "(") {
      return function(node.words[0]);
    }
    // With no word, it was a redirection alone.
    return !node.words.empty() || at({"\n", ";", "&&", "||", ""}) ? node : throw NotUnderstood();
  }

  std::string_view rest_;
  std::string_view token_;
  /// The words that end the here-documents of this line.
  std::vector<std::string_view> documents_;
  bool in_test_ = false;
  int depth_ = 0;
};

}  // namespace

std::size_t unit_length(std::string_view text, int depth) {
  if (text[0] == '\\') {
    return std::min<std::size_t>(2, text.size());
  }
  if (text[0] == '\'' || text[0] == '`') {
    return std::min(text.find(text[0], 1), text.size() - 1) + 1;
  }
  const std::size_t start = text.starts_with("${") || text.starts_with("$(") ? 1 : 0;
  const char closing = text[start] == '"' ? '"' : text[start] == '(' ? ')' : start == 1 ? '}' : '\0';
  if (closing == '\0') {
    return 1;
  }
  std::size_t at = start + 1;
  while (at < text.size() && text[at] != closing && depth < kMaxNesting) {
    const bool is_plain = (closing == '"' && text[at] == '\'') || (closing != ')' && text[at] == '(');
    at += is_plain ? 1 : unit_length(text.substr(at), depth + 1);
  }
  return depth < kMaxNesting ? std::min(at + 1, text.size()) : text.size();
}

std::optional<Node> parse(std::string_view script) {
  try {
    return Parser(script).script();
  } catch (const NotUnderstood&) {
    return std::nullopt;
  }
}

}  // namespace elfcheck::shell
