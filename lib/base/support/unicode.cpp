#include "support/unicode.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <iterator>

namespace elfcheck {
namespace {

constexpr std::size_t kMaxCharacterSize = 4;
constexpr char32_t kReplacementCharacter = 0xFFFD;

bool is_high_surrogate(char16_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
bool is_low_surrogate(char16_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

}  // namespace

bool Character::is_printable() const {
  const bool is_control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
  const bool is_layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return valid && !is_control && !is_layout && code != 0xfffe && code != 0xffff;
}

Character first_character(std::string_view text) {
  const std::string_view longest = text.substr(0, kMaxCharacterSize);
  if (utf8::find_invalid(longest.begin(), longest.end()) == longest.begin()) {
    return {static_cast<unsigned char>(text[0])};
  }
  const char* end = text.data();
  const char32_t code = utf8::unchecked::next(end);
  return {code, static_cast<std::size_t>(end - text.data()), true};
}

void append_utf8(std::string& text, char32_t code) {
  utf8::unchecked::append(code, std::back_inserter(text));
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  const std::size_t high = order == std::endian::little ? 1 : 0;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[high]) << 8U |
                                   static_cast<unsigned char>(bytes[1 - high]));
  }
  std::string text;
  for (auto rest = units.cbegin(); rest != units.cend();) {
    // utfcpp refuses half a surrogate pair, which a log that was cut off may have. So each pair goes by
    // itself.
    const bool is_pair = is_high_surrogate(*rest) && rest + 1 != units.cend() && is_low_surrogate(rest[1]);
    const auto next = rest + (is_pair ? 2 : 1);
    if (is_pair || !(is_high_surrogate(*rest) || is_low_surrogate(*rest))) {
      utf8::utf16to8(rest, next, std::back_inserter(text));
    } else {
      append_utf8(text, kReplacementCharacter);
    }
    rest = next;
  }
  return text;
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
