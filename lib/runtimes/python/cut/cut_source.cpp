#include "python/cut/cut_source.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "python/cut/slice.hpp"
#include "python/modules.hpp"
#include "python/syntax/encoding.hpp"
#include "python/syntax/skip.hpp"
#include "python/syntax/syntax_error.hpp"

namespace elfcheck::python::cut {
namespace {

using syntax::Token;

bool is_literal(const Word& word) { return word.token == Token::string || word.token == Token::number; }

class Printer {
 public:
  explicit Printer(Keeper& keeper) : keeper_(keeper) {}

  /// `first_word` counts the words of all statements before it, and so gives each literal a lasting index.
  void print(const Statement& statement, std::size_t first_word) {
    start_line(statement);
    const std::span<const Word> words = statement.words;
    for (std::size_t i = 0; i < words.size();) {
      std::size_t count = 1;
      // Python joins neighbouring strings into one value.
      while (words[i].token == Token::string && i + count < words.size() &&
             words[i + count].token == Token::string) {
        ++count;
      }
      if (is_literal(words[i])) {
        print_literal(words.subspan(i, count), first_word + i);
      } else {
        print_word(words[i], words[i].text);
      }
      i += count;
    }
  }

  void print_unknown(const Statement& statement, const std::vector<std::string_view>& names) {
    start_line(statement);
    for (const std::string_view name : names) {
      text_.append(name).append(" = ");
    }
    text_ += kWithheldName;
  }

  /// The evaluator never takes a name for missing that the module's source has as a string.
  void print_names(const std::set<std::string_view>& names) {
    for (const std::string_view name : names) {
      text_.append("\n'").append(name).append("',");
    }
  }

  /// A block may not be empty.
  void fill_block() { text_ += " pass"; }

  std::string take() && { return std::move(text_) + "\n"; }

 private:
  void start_line(const Statement& statement) {
    for (; line_ < statement.words[0].line; ++line_) {
      text_ += '\n';
    }
    text_.append(statement.depth, ' ');
    brackets_ = 0;
    is_line_start_ = true;
  }

  void print_word(const Word& word, std::string_view text) {
    for (; line_ < word.line; ++line_) {
      text_ += brackets_ > 0 ? "\n" : " \\\n";
      // The reader of .pyx files takes a line that is not indented for the start of a statement.
      text_ += "    ";
    }
    if (!std::exchange(is_line_start_, false) &&
        (word.follows_space || text == kWithheldName || follows_withheld_)) {
      text_ += ' ';
    }
    text_ += text;
    follows_withheld_ = text == kWithheldName;
    line_ += syntax::count_newlines(text.data(), text.data() + text.size());
    if (text == "(" || text == "[" || text == "{") {
      ++brackets_;
    } else if (text == ")" || text == "]" || text == "}") {
      --brackets_;
    }
  }

  std::optional<std::string> kept_form(const Word& word, std::size_t index) {
    if (word.token == Token::number) {
      return keeper_.literal({index, word.text, Literal::Kind::number});
    }
    const std::size_t quote = word.text.find(word.text.back());
    const std::size_t closing = syntax::quote_size(&word.text[quote]);
    const std::size_t opening = quote + closing;
    const std::optional<std::string> inside = keeper_.literal(
        {index, word.text.substr(opening, word.text.size() - opening - closing),
         syntax::string_prefix(word.text.substr(0, quote))->has_fields ? Literal::Kind::formatted_string
                                                                       : Literal::Kind::plain_string});
    if (!inside) {
      return std::nullopt;
    }
    return std::string(word.text.substr(0, opening)) + *inside + std::string(closing, word.text.back());
  }

  void print_literal(std::span<const Word> parts, std::size_t first_index) {
    std::vector<std::optional<std::string>> forms;
    forms.reserve(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      forms.push_back(kept_form(parts[i], first_index + i));
    }
    if (has(forms, std::nullopt)) {
      print_word(parts[0], kWithheldName);
      return;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      print_word(parts[i], *forms[i]);
    }
  }

  Keeper& keeper_;
  std::string text_;
  std::uint32_t line_ = 1;
  int brackets_ = 0;
  bool is_line_start_ = true;
  bool follows_withheld_ = false;
};

}  // namespace

CutSource::CutSource(std::string bytes) {
  if (bytes.starts_with(kBrokenSourceMark)) {
    syntax_error_ = bytes.substr(kBrokenSourceMark.size());
    return;
  }
  if (const Tree tree(bytes); tree.module() == nullptr) {
    syntax_error_ = tree.error();
    return;
  }
  source_ = std::make_unique<const std::string>(syntax::decoded_source(std::move(bytes)));
  try {
    statements_ = split_into_statements(*source_);
    is_in_slice_ = slice_of(statements_, {});
  } catch (const syntax::SyntaxError&) {
    // The parser reads a function's body only when it is called.
    syntax_error_ = "one of its functions or classes has a syntax error";
  }
}

std::vector<std::string_view> CutSource::imported_names() const {
  std::vector<std::string_view> names;
  for (const Statement& statement : statements_) {
    if (statement.starts_with(Token::from)) {
      const auto keyword = std::ranges::find(statement.words, Token::import, &Word::token);
      std::transform(keyword, statement.words.end(), std::back_inserter(names),
                     [](const Word& word) { return word.text; });
    }
  }
  return names;
}

std::vector<std::string_view> CutSource::bound_names() const {
  std::vector<std::string_view> names;
  for (const Statement& statement : statements_) {
    names.insert(names.end(), statement.binds.begin(), statement.binds.end());
    for (const Word& word : statement.words) {
      if (statement.is_import() && word.token == Token::name) {
        names.push_back(word.text);
      }
    }
  }
  return names;
}

std::string CutSource::text(Keeper& keeper, const StringSet& exported) const {
  if (!syntax_error_.empty()) {
    return std::string(kBrokenSourceMark) + syntax_error_;
  }
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    const Statement& statement = statements_[i];
    const bool is_definition =
        statement.starts_with(Token::at) ||
        (statement.opens_block && (statement.is_function() || statement.starts_with(Token::class_)));
    if (!is_in_slice_[i] && !is_definition && keeper.keeps_statement(i, statement.words[0].line)) {
      chosen.push_back(i);
    }
  }
  const std::vector<bool> is_kept = chosen.empty() ? is_in_slice_ : slice_of(statements_, chosen);
  std::vector<bool> has_body(statements_.size());
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    if (is_kept[i] && statements_[i].parent) {
      has_body[*statements_[i].parent] = true;
    }
  }

  Printer printer(keeper);
  std::size_t words_before = 0;
  std::set<std::string_view> lost_names;
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    const Statement& statement = statements_[i];
    if (is_kept[i]) {
      printer.print(statement, words_before);
      if (statement.opens_block && !has_body[i]) {
        printer.fill_block();
      }
    } else if (statement.depth == 0) {
      std::vector<std::string_view> names = statement.binds;
      std::erase_if(names, [&](std::string_view name) { return !exported.contains(name); });
      if (!names.empty()) {
        printer.print_unknown(statement, names);
      }
    }
    for (const Word& word : statement.words) {
      const std::string_view name = word.token == Token::string ? trim(word.text, "'\"") : word.text;
      const bool is_lost = word.token == Token::string || (!is_kept[i] && statement.depth > 0 &&
                                                           !statement.function && has(statement.binds, name));
      if (is_lost && exported.contains(name)) {
        lost_names.insert(name);
      }
    }
    words_before += statement.words.size();
  }
  printer.print_names(lost_names);
  return std::move(printer).take();
}

}  // namespace elfcheck::python::cut
