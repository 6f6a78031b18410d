#include "python/syntax/escapes.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>

#include "python/syntax/syntax_error.hpp"
#include "support/unicode.hpp"

namespace elfcheck::python::syntax {
namespace {

constexpr char32_t kReplacementCharacter = 0xfffd;
constexpr char32_t kLastCharacter = 0x10ffff;

[[noreturn]] void fail(std::string_view rest) { throw SyntaxError{rest, "an escape is malformed"}; }

char32_t take_digits(std::string_view& rest, std::size_t least, std::size_t most, int base) {
  std::uint32_t code = 0;
  const char* const begin = rest.data();
  const char* const end = std::from_chars(begin, begin + std::min(most, rest.size()), code, base).ptr;
  const auto count = static_cast<std::size_t>(end - begin);
  if (count < least || code > kLastCharacter) {
    fail(rest);
  }
  rest.remove_prefix(count);
  return code;
}

/// `rest` follows a backslash. Nothing if it starts no escape, and then the backslash stands for itself.
std::optional<char32_t> take_escape(std::string_view& rest, bool is_bytes) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char letter = rest.empty() ? '\0' : rest[0];
  if (const std::size_t index = kLetters.find(letter); index != std::string_view::npos) {
    rest.remove_prefix(1);
    return kMeanings[index];
  }
  if (letter >= '0' && letter <= '7') {
    return take_digits(rest, 1, 3, 8);
  }
  if (letter == 'x' || (!is_bytes && (letter == 'u' || letter == 'U'))) {
    const std::size_t count = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    rest.remove_prefix(1);
    return take_digits(rest, count, count, 16);
  }
  if (letter == 'N' && !is_bytes) {
    const std::size_t close = rest.find('}');
    if (!rest.starts_with("N{") || close == std::string_view::npos) {
      fail(rest);
    }
    rest.remove_prefix(close + 1);
    return kReplacementCharacter;
  }
  return std::nullopt;
}

}  // namespace

void append_unescaped(std::string& value, std::string_view written, bool is_bytes) {
  for (std::size_t at = written.find('\\'); at != std::string_view::npos; at = written.find('\\')) {
    value += written.substr(0, at);
    written.remove_prefix(at + 1);
    if (written.starts_with('\n')) {
      written.remove_prefix(1);
    } else if (const char32_t code = take_escape(written, is_bytes).value_or('\\'); is_bytes) {
      value += static_cast<char>(code);
    } else {
      append_utf8(value, code);
    }
  }
  value += written;
}

}  // namespace elfcheck::python::syntax
