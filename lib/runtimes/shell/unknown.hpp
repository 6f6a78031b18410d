// Text of which only running a script would tell some part.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace elfcheck::shell {

/// Stands for any text, or none, and in a word for any number of words. No real variable can hold it.
inline constexpr char kUnknown = '\0';

inline std::string unknown() { return {kUnknown}; }
inline bool is_known(std::string_view text) { return text.find(kUnknown) == std::string_view::npos; }
inline bool are_known(const std::vector<std::string>& words) { return std::ranges::all_of(words, is_known); }

/// Nothing where it cannot be told.
using Truth = std::optional<bool>;

/// The colons that part unknown entries of a search path may not be there.
inline Truth is_empty(std::string_view text) {
  return is_known(text) || text.find_first_not_of(std::string{':', kUnknown}) != std::string_view::npos
             ? Truth(text.empty())
             : std::nullopt;
}

inline Truth negated(Truth truth) { return truth ? Truth(!*truth) : truth; }

/// An exit status, or one of these three.
using Status = int;
inline constexpr Status kUnknownStatus = -1;
/// Any but zero.
inline constexpr Status kSomeFailure = 256;
/// Of a program outside a condition. It is taken to succeed, or the script would have nothing to start.
inline constexpr Status kPresumedSuccess = -2;

inline Status status_of(Truth truth) { return !truth ? kUnknownStatus : *truth ? 0 : 1; }

/// `words` are parted by blanks.
inline bool is_among(std::string_view word, std::string_view words) {
  return !word.empty() && has(split(words, " "), word);
}

inline std::optional<std::int64_t> integer_in(std::string_view text, int base = 10) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace elfcheck::shell
