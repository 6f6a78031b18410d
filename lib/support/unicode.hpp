// UTF-8, and which characters are safe to show.
#pragma once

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
bool is_printable(std::string_view text);
/// Writes each byte of what is not printable as \xNN.
std::string escape_unprintable(std::string_view text);

}  // namespace elfcheck
