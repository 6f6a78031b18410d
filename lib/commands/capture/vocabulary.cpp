#include "capture/vocabulary.hpp"

#include <fmt/core.h>

#include "python/syntax/skip.hpp"

namespace elfcheck::capture {
namespace {

using python::cut::Literal;

// Such as "." or "r", which code needs often and which can hide nothing.
constexpr std::size_t kMaxHarmlessSize = 2;

// What source compares the evaluator's own answers with.
constexpr const char* kPlatformWords =
    "__main__ aarch64 arm64 AMD64 amd64 cpython CPython cygwin darwin Darwin dll dylib freebsd lib lib64 "
    "linux "
    "Linux linux2 posix PyPy pypy so true True false False win32 Windows windows x86_64";

std::size_t size_of_word(std::string_view text) {
  return std::ranges::find_if_not(text, python::syntax::is_name_character) - text.begin();
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::size_t size = size_of_word(text);
    if (size > 0) {
      words.push_back(text.substr(0, size));
    }
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return words;
}

/// Follows the braces and quotes of an f-string.
class FieldTracker {
 public:
  bool is_in_code() const { return depth_ > 0 && quote_ == '\0'; }

  /// Takes the rest of the string, and gives how many characters its first sign has.
  std::size_t pass_sign(std::string_view rest) {
    if (depth_ == 0 && rest.starts_with("{{")) {
      return 2;
    }
    if (quote_ != '\0') {
      quote_ = rest[0] == quote_ ? '\0' : quote_;
    } else if (rest[0] == '{') {
      ++depth_;
    } else if (depth_ > 0 && rest[0] == '}') {
      --depth_;
    } else if (depth_ > 0 && (rest[0] == '"' || rest[0] == '\'')) {
      quote_ = rest[0];
    }
    return 1;
  }

 private:
  int depth_ = 0;
  char quote_ = '\0';
};

}  // namespace

std::string with_words_replaced(const Literal& literal,
                                const std::function<std::string(std::string_view)>& replace) {
  std::string replaced;
  FieldTracker fields;
  for (std::string_view rest = literal.written; !rest.empty();) {
    std::size_t size = size_of_word(rest);
    bool is_word = size > 0 && !fields.is_in_code();
    if (rest.size() > 1 && rest[0] == '\\') {
      // An escape that spells a character by its code is a word too.
      is_word = is_digit(rest[1]) || contains("xuUN", rest.substr(1, 1));
      size = is_word ? 1 + size_of_word(rest.substr(1)) : 2;
    } else if (size == 0) {
      size = literal.kind == Literal::Kind::formatted_string ? fields.pass_sign(rest) : 1;
    }
    replaced += is_word ? replace(rest.substr(0, size)) : std::string(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  return replaced;
}

Vocabulary::Vocabulary() { add_public_words(kPlatformWords); }

void Vocabulary::add_report(std::string_view report) {
  for (const std::string_view line : trimmed_lines(report)) {
    report_lines_.emplace(line);
  }
}

void Vocabulary::add_public_words(std::string_view text) {
  for (const std::string_view word : words_of(text)) {
    // Every small number is in some path, and an address or a PIN is made of nothing else.
    if (!is_digit(word[0])) {
      public_words_.emplace(word);
    }
  }
}

void Vocabulary::add_private_word(std::string_view word) {
  private_words_.try_emplace(std::string(word), private_words_.size() + 1);
}

bool Vocabulary::is_public(std::string_view literal) const {
  return literal.size() <= kMaxHarmlessSize || is_public_.get(literal, [&] {
    const std::vector<std::string_view> words = words_of(literal);
    const auto is_known = [&](std::string_view word) { return public_words_.contains(word); };
    const auto shows_it = [&](const std::string& line) { return contains(line, literal); };
    return (!words.empty() && std::ranges::all_of(words, is_known)) ||
           std::ranges::any_of(report_lines_, shows_it);
  });
}

std::string Vocabulary::pseudonym_of(std::string_view word) const {
  const auto found = private_words_.find(word);
  return fmt::format("{:x<{}}", fmt::format("x{}", found != private_words_.end() ? found->second : 0),
                     word.size());
}

}  // namespace elfcheck::capture
