// Dotted release numbers, as libraries and Python packages use them.
#pragma once

#include <compare>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace elfcheck {

class Release {
 public:
  /// Unknown.
  Release() = default;
  /// The leading numbers of the text: "2.2.2+cu121" gives 2.2.2. Unknown if it starts with none.
  explicit Release(std::string_view text);

  explicit operator bool() const { return !numbers_.empty(); }
  /// As written, so with the leading zeros that driver versions have.
  const std::string& text() const { return text_; }
  std::size_t size() const { return numbers_.size(); }
  /// Zero past the end.
  unsigned long operator[](std::size_t index) const { return index < numbers_.size() ? numbers_[index] : 0; }
  Release first(std::size_t count) const;

  std::weak_ordering operator<=>(const Release& other) const;
  bool operator==(const Release& other) const { return std::is_eq(*this <=> other); }

 private:
  std::string text_;
  std::vector<unsigned long> numbers_;
};

/// The number that closely follows the whole word `key` on a line, as in `cuda = '12.1'`.
Release release_after(std::string_view text, std::string_view key);

/// "libcudnn.so.8.9.7" gives 8.9.7.
Release release_in_file_name(std::string_view name);
/// "libcudnn.so.8" and a wheel's renamed "libcudnn-463fd6d5.so.8.9.7" both give "libcudnn".
std::string_view library_stem(std::string_view name);
/// Whether a file name ends in ".so" or has a version after that.
bool is_library_name(std::string_view name);

}  // namespace elfcheck
