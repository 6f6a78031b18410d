#include "support/unicode.hpp"

#include <fmt/core.h>

#include <array>

namespace elfcheck {

bool Character::is_printable() const {
  const bool is_control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
  const bool is_layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return valid && !is_control && !is_layout && code != 0xfffe && code != 0xffff;
}

Character first_character(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    return {lead, 1, true};
  }
  const std::size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < size) {
    return {lead};
  }
  char32_t code = lead & (0xffU >> (size + 1));
  for (std::size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0U) != 0x80) {
      return {lead};
    }
    code = code << 6U | (next & 0x3fU);
  }
  const bool valid = code >= kLeast[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return valid ? Character{code, size, true} : Character{lead};
}

bool is_printable(std::string_view text) { return escape_unprintable(text).size() == text.size(); }

std::string escape_unprintable(std::string_view text) {
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    if (text[0] >= ' ' && text[0] <= '~') {
      escaped += text[0];
      text.remove_prefix(1);
      continue;
    }
    const Character character = first_character(text);
    for (const char byte : text.substr(0, character.size)) {
      escaped += character.is_printable() ? std::string(1, byte)
                                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(character.size);
  }
  return escaped;
}

}  // namespace elfcheck
