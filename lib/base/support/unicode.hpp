// UTF-8 and UTF-16, and which characters are safe to show.
#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace elfcheck {

struct Character {
  char32_t code = 0;
  /// In bytes. An invalid byte is a character of its own.
  std::size_t size = 1;
  bool valid = false;

  /// Not a control character, and not one that reorders or breaks the text around it.
  bool is_printable() const;
};

/// `text` is not empty.
Character first_character(std::string_view text);
/// A surrogate gets three bytes, like its neighbours, as a Python string may hold one.
void append_utf8(std::string& text, char32_t code);
/// Half a surrogate pair becomes U+FFFD.
std::string from_utf16(std::string_view bytes, std::endian order);

bool is_printable(std::string_view text);
/// Writes each byte of what is not printable as \xNN.
std::string escape_unprintable(std::string_view text);

}  // namespace elfcheck
