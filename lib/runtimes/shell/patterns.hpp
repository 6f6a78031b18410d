// Wildcards and regular expressions, which the C library matches. What could take it long is not told.
#pragma once

#include <regex.h>

#include "shell/syntax.hpp"
#include "shell/unknown.hpp"

namespace elfcheck::shell {

/// With a backslash before each character that a pattern or an extended regular expression would act on.
std::string escaped(std::string_view text);
bool has_wildcard(std::string_view pattern);
/// The text of a pattern that has no wildcard.
std::string literal_of(std::string_view pattern);

Truth matches(const std::string& pattern, const std::string& text, Dialect dialect);

/// The steps that the two functions below may take.
std::size_t cost_of_editing(const std::string& value, std::string_view operation, const std::string& pattern);
/// `operation` is #, ##, % or %%.
std::string trimmed(const std::string& value, std::string_view operation, const std::string& pattern,
                    Dialect dialect);
/// `operation` is /, //, /# or /%.
std::string replaced(const std::string& value, std::string_view operation, const std::string& pattern,
                     const std::string& replacement, Dialect dialect);

class RegularExpression {
 public:
  /// `flags` are those of regcomp.
  RegularExpression(const std::string& text, int flags);
  RegularExpression(const RegularExpression&) = delete;
  RegularExpression& operator=(const RegularExpression&) = delete;
  ~RegularExpression();

  struct Match {
    std::size_t start = 0;
    /// The whole, and then each group.
    Words groups;
  };

  bool can_search(std::string_view text) const;
  std::optional<Match> search(const std::string& text, std::size_t from = 0) const;

 private:
  regex_t compiled_{};
  bool is_compiled_;
};

}  // namespace elfcheck::shell
