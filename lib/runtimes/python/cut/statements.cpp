#include "python/cut/statements.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "python/syntax/skip.hpp"
#include "support/text.hpp"

namespace elfcheck::python::cut {
namespace {

using syntax::Token;

bool opens_bracket(const Word& word) {
  return word.token == Token::open_parenthesis || word.token == Token::open_bracket ||
         word.token == Token::open_brace;
}

bool closes_bracket(const Word& word) {
  return word.token == Token::close_parenthesis || word.token == Token::close_bracket ||
         word.token == Token::close_brace;
}

bool changes_container(std::string_view method) {
  return contains(" add append extend insert pop remove setdefault update ", " " + std::string(method) + " ");
}

/// The last name of each target: `a`, `b` and `c` in `a, x.b = c[0] = 1`, and `path` in `sys.path.append(x)`.
std::vector<std::string_view> names_assigned(std::span<const Word> words) {
  std::vector<std::string_view> assigned;
  std::vector<std::string_view> targets;
  int brackets = 0;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const Word& word = words[i];
    const Token next = i + 1 < words.size() ? words[i + 1].token : Token::newline;
    if (opens_bracket(word)) {
      ++brackets;
    } else if (closes_bracket(word)) {
      --brackets;
    } else if (brackets > 0) {
      continue;
    } else if (word.token == Token::equals || word.token == Token::augmented) {
      assigned.insert(assigned.end(), targets.begin(), targets.end());
      targets.clear();
    } else if (word.token == Token::name && next != Token::dot) {
      targets.push_back(word.text);
    } else if (word.token == Token::name && i + 2 < words.size() && changes_container(words[i + 2].text)) {
      assigned.push_back(word.text);
    }
  }
  return assigned;
}

/// An f-string is one token, so any word of it may be a name in a field.
void add_words_of(std::string_view literal, std::vector<std::string_view>& mentions) {
  const auto prefix = syntax::string_prefix(literal.substr(0, literal.find_first_of("'\"")));
  while (prefix && prefix->has_fields && !literal.empty()) {
    const std::size_t size = std::ranges::find_if_not(literal, syntax::is_name_character) - literal.begin();
    if (size > 0) {
      mentions.push_back(literal.substr(0, size));
    }
    literal.remove_prefix(std::max<std::size_t>(size, 1));
  }
}

void find_names(Statement& statement) {
  if (statement.is_import() && !statement.has_token(Token::semicolon)) {
    return;
  }
  const std::vector<Word>& words = statement.words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0 && (words[i - 1].token == Token::def || words[i - 1].token == Token::class_)) {
      statement.binds.push_back(words[i].text);
    } else if (words[i].token == Token::name) {
      statement.mentions.push_back(words[i].text);
    } else if (words[i].token == Token::string) {
      add_words_of(words[i].text, statement.mentions);
    }
  }
  if (statement.binds.empty()) {
    statement.binds = names_assigned(words);
  }
}

bool continues_group(const Statement& statement, const Statement& before, const Statement* parent) {
  return before.starts_with(Token::at) || statement.starts_with(Token::elif) ||
         statement.starts_with(Token::else_) || statement.starts_with(Token::except) ||
         statement.starts_with(Token::finally) || (parent != nullptr && parent->is_match());
}

class Splitter {
 public:
  void add_word(const syntax::Tokenizer::Position& at) {
    words_.push_back({at.token, at.text, at.line, at.previous_end != at.text.data()});
  }

  void indent() { blocks_.push_back({.header = last_line_}); }
  void dedent() { blocks_.pop_back(); }

  void end_line() {
    Statement statement{.words = std::exchange(words_, {}), .depth = blocks_.size() - 1};
    if (std::ranges::all_of(statement.words, [](const Word& word) { return word.token == Token::string; })) {
      return;
    }
    Block& block = blocks_.back();
    const Statement* parent = block.header ? &statements_[*block.header] : nullptr;
    statement.opens_block = statement.words.back().token == Token::colon;
    statement.parent = block.header;
    if (parent != nullptr) {
      statement.function = parent->is_function() ? block.header : parent->function;
    }
    const bool continues = block.last && continues_group(statement, statements_[*block.last], parent);
    statement.first_of_group = continues ? statements_[*block.last].first_of_group : statements_.size();
    find_names(statement);
    last_line_ = statements_.size();
    block.last = last_line_;
    statements_.push_back(std::move(statement));
  }

  std::vector<Statement> take() && { return std::move(statements_); }

 private:
  struct Block {
    std::optional<std::size_t> header;
    std::optional<std::size_t> last;
  };

  std::vector<Statement> statements_;
  std::vector<Word> words_;
  std::vector<Block> blocks_{1};
  std::optional<std::size_t> last_line_;
};

}  // namespace

bool Statement::has_token(Token token) const { return std::ranges::count(words, token, &Word::token) != 0; }

bool Statement::is_function() const {
  return starts_with(Token::def) ||
         (starts_with(Token::async) && words.size() > 1 && words[1].token == Token::def);
}

std::vector<Statement> split_into_statements(const std::string& source) {
  syntax::Tokenizer tokens(source.data() + source.size());
  Splitter splitter;
  for (tokens.start_module(source); tokens.position().token != Token::end; tokens.advance()) {
    switch (tokens.position().token) {
      case Token::indent:
        splitter.indent();
        break;
      case Token::dedent:
        splitter.dedent();
        break;
      case Token::newline:
        splitter.end_line();
        break;
      default:
        splitter.add_word(tokens.position());
    }
  }
  return std::move(splitter).take();
}

}  // namespace elfcheck::python::cut
