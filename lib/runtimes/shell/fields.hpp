// The words that one written word becomes.
#pragma once

#include "shell/syntax.hpp"

namespace elfcheck::shell {

struct Field {
  std::string text;
  /// The same, with what was quoted escaped.
  std::string pattern;
};

class Fields {
 public:
  /// One that does not split has a single field.
  Fields() = default;
  explicit Fields(std::string separators) : separators_(std::move(separators)) {}

  bool splits() const { return separators_.has_value(); }
  void add(std::string_view text, bool is_quoted);
  /// The result of an expansion, which is split unless it is quoted.
  void add_result(std::string_view text, bool is_quoted);
  void end_field();

  std::vector<Field> take();
  const Field& whole() const { return current_; }

 private:
  std::optional<std::string> separators_;
  std::vector<Field> done_;
  Field current_;
  bool is_started_ = false;
  /// Blanks have just ended a field, so another separator makes no empty one.
  bool follows_blank_ = false;
};

/// bash's {a,b} and {1..3}. Nothing if they would make too many words.
std::optional<std::vector<Word>> expand_braces(const Word& word);

}  // namespace elfcheck::shell
