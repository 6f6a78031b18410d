// Finds where strings, lines and bodies end without making tokens. Most of the source that an import reads
// is in functions that it never calls, so this is where the time goes.
//
// The text has its only NUL at `limit`, which stops every loop. Each function may throw SyntaxError.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace elfcheck::python::syntax {

/// Any byte beyond ASCII counts as a letter.
inline bool is_name_character(char c) {
  static constexpr std::array<bool, 256> kTable = [] {
    std::array<bool, 256> table{};
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i] =
          i >= 0x80 || i == '_' || (i >= '0' && i <= '9') || ((i | 0x20U) >= 'a' && (i | 0x20U) <= 'z');
    }
    return table;
  }();
  return kTable[static_cast<unsigned char>(c)];
}

struct StringPrefix {
  bool is_raw = false;
  bool is_bytes = false;
  /// An f-string or a t-string.
  bool has_fields = false;
  bool is_template = false;
};

/// Nothing if the letters before a quote are a name or a keyword.
std::optional<StringPrefix> string_prefix(std::string_view letters);

/// 1 or 3.
inline std::size_t quote_size(const char* quote) {
  return quote[1] == quote[0] && quote[2] == quote[0] ? 3 : 1;
}

/// Just after the closing quote. Here `limit` may be earlier, so that a broken string costs no more than the
/// body or field that holds it.
const char* end_of_string(const char* quote, StringPrefix prefix, const char* limit);

/// The next newline, or `limit`.
const char* end_of_comment(const char* at, const char* limit);

struct CodeLine {
  /// Its first token, or `limit`.
  const char* start;
  std::size_t column;
};

/// Passes blank lines and comments, from the start of a line.
CodeLine next_code_line(const char* at, const char* limit);

/// Just after the newline that ends the statement, which brackets and backslashes put off.
const char* end_of_logical_line(const char* begin, const char* limit);

/// From just after the colon of a statement at `column` to the start of the line after its suite.
const char* end_of_body(const char* at, std::size_t column, const char* limit);

std::uint32_t count_newlines(const char* begin, const char* end);

}  // namespace elfcheck::python::syntax
