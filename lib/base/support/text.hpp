// Small string operations shared by every part. All treat text as bytes, whatever the locale.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace elfcheck {

struct StringHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

/// Hash containers that can be searched with a string_view.
template <typename T>
using StringMap = std::unordered_map<std::string, T, StringHash, std::equal_to<>>;
using StringSet = std::unordered_set<std::string, StringHash, std::equal_to<>>;

/// Splits at each of the `separators`, keeping empty pieces. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// The non-empty lines, trimmed, whatever their ending and without a leading byte-order mark.
std::vector<std::string_view> trimmed_lines(std::string_view text);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_identifier_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// `*` matches any run of bytes, slashes included, and `?` matches one.
bool glob_matches(std::string_view pattern, std::string_view text);
bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text);

/// The C library's wording, such as "No such file or directory".
std::string describe(std::errc error);

template <typename T, typename Value>
bool has(const std::vector<T>& items, const Value& value) {
  return std::find(items.begin(), items.end(), value) != items.end();
}

template <typename T, typename Value>
void add_once(std::vector<T>& items, Value&& value) {
  if (!has(items, value)) {
    items.emplace_back(std::forward<Value>(value));
  }
}

}  // namespace elfcheck
