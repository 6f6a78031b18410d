#include "python/syntax/skip.hpp"

#include <algorithm>
#include <cstring>

#include "python/syntax/syntax_error.hpp"

namespace elfcheck::python::syntax {
namespace {

/// Each level of fields within fields reads the text inside it again.
constexpr int kMaxFieldNesting = 32;

/// What each byte adds to the count of open brackets. A sum needs no branch, and brackets are too frequent
/// and irregular to predict.
constexpr std::int16_t kNeedsAttention = 2;
constexpr std::array<std::int16_t, 256> kBracketChange = [] {
  std::array<std::int16_t, 256> table{};
  table['('] = table['['] = table['{'] = 1;
  table[')'] = table[']'] = table['}'] = -1;
  table['\0'] = table['\n'] = table['\\'] = table['#'] = table['"'] = table['\''] = kNeedsAttention;
  return table;
}();

std::int16_t bracket_change(char c) { return kBracketChange[static_cast<unsigned char>(c)]; }

const char* find(const char* at, char wanted, const char* limit) {
  const void* found = at < limit ? std::memchr(at, wanted, static_cast<std::size_t>(limit - at)) : nullptr;
  return found != nullptr ? static_cast<const char*>(found) : limit;
}

[[noreturn]] void fail_unclosed(const char* quote) { throw SyntaxError{quote, "a string is never closed"}; }

/// `begin` bounds the look backwards.
StringPrefix prefix_before(const char* quote, const char* begin) {
  const char* start = quote;
  while (start > begin && quote - start < 3 && is_name_character(start[-1])) {
    --start;
  }
  return start == quote ? StringPrefix{} : string_prefix({start, quote}).value_or(StringPrefix{});
}

const char* end_of_short_string(const char* quote, const char* limit) {
  for (const char* at = quote + 1; at < limit && *at != '\n'; at += *at == '\\' ? 2 : 1) {
    if (*at == *quote) {
      return at + 1;
    }
  }
  fail_unclosed(quote);
}

const char* end_of_long_string(const char* quote, const char* limit) {
  for (const char* at = find(quote + 3, *quote, limit); at != limit; at = find(at + 1, *quote, limit)) {
    const char* backslashes = at;
    while (backslashes[-1] == '\\') {
      --backslashes;
    }
    if ((at - backslashes) % 2 == 0 && quote_size(at) == 3) {
      return at + 3;
    }
  }
  fail_unclosed(quote);
}

const char* end_of_nested_string(const char* quote, StringPrefix prefix, const char* limit, int nesting);

/// Since PEP 701 a field may hold any expression, with comments and with the string's own quotes.
struct FormattedString {
  const char* quote;
  std::size_t size_of_quote;
  bool is_raw;
  const char* limit;

  /// Just after the closing quote or, for a field's format, the closing brace.
  const char* end_of_text(const char* at, bool is_format, int nesting) const {
    while (at < limit) {
      if (*at == '\\') {
        at = end_of_escape(at);
      } else if (*at == '{') {
        at = at[1] == '{' && !is_format ? at + 2 : end_of_field(at + 1, nesting + 1);
      } else if (*at == '}' && is_format) {
        return at + 1;
      } else if (*at == *quote && quote_size(at) >= size_of_quote) {
        if (is_format) {
          break;
        }
        return at + size_of_quote;
      } else if (*at == '\n' && size_of_quote == 1 && !is_format) {
        break;
      } else {
        ++at;
      }
    }
    fail_unclosed(quote);
  }

  const char* end_of_escape(const char* at) const {
    if (at[1] == 'N' && at[2] == '{' && !is_raw) {
      return find(at, '}', limit) + 1;
    }
    return at[1] == '{' || at[1] == '}' || at[1] == '\0' ? at + 1 : at + 2;
  }

  const char* end_of_field(const char* begin, int nesting) const {
    if (nesting > kMaxFieldNesting) {
      throw SyntaxError{begin, "too deeply nested"};
    }
    std::ptrdiff_t brackets = 0;
    for (const char* at = begin; at < limit;) {
      if (*at == '"' || *at == '\'') {
        at = end_of_nested_string(at, prefix_before(at, begin), limit, nesting);
      } else if (*at == '#') {
        at = end_of_comment(at, limit);
      } else if (brackets == 0 && *at == '}') {
        return at + 1;
      } else if (brackets == 0 && *at == ':') {
        return end_of_text(at + 1, true, nesting);
      } else {
        const std::int16_t change = bracket_change(*at++);
        brackets += change == kNeedsAttention ? 0 : change;
      }
    }
    fail_unclosed(quote);
  }
};

const char* end_of_nested_string(const char* quote, StringPrefix prefix, const char* limit, int nesting) {
  const std::size_t size = quote_size(quote);
  if (prefix.has_fields) {
    return FormattedString{quote, size, prefix.is_raw, limit}.end_of_text(quote + size, false, nesting);
  }
  return size == 3 ? end_of_long_string(quote, limit) : end_of_short_string(quote, limit);
}

/// A quarter of most source is indentation, in fours.
const char* after_spaces(const char* at, const char* limit) {
  while (limit - at >= 4 && std::memcmp(at, "    ", 4) == 0) {
    at += 4;
  }
  while (*at == ' ') {
    ++at;
  }
  return at;
}

}  // namespace

std::optional<StringPrefix> string_prefix(std::string_view letters) {
  StringPrefix prefix;
  if (letters == "u" || letters == "U") {
    return prefix;
  }
  for (const char c : letters) {
    const char letter = static_cast<char>(c | 0x20);
    if (letter == 'r' && !prefix.is_raw) {
      prefix.is_raw = true;
    } else if ((letter == 'b' || letter == 'f' || letter == 't') && !prefix.is_bytes && !prefix.has_fields) {
      prefix.is_bytes = letter == 'b';
      prefix.has_fields = letter != 'b';
      prefix.is_template = letter == 't';
    } else {
      return std::nullopt;
    }
  }
  return prefix;
}

const char* end_of_string(const char* quote, StringPrefix prefix, const char* limit) {
  return end_of_nested_string(quote, prefix, limit, 0);
}

const char* end_of_comment(const char* at, const char* limit) { return find(at, '\n', limit); }

CodeLine next_code_line(const char* at, const char* limit) {
  constexpr std::size_t kTabSize = 8;
  std::size_t column = 0;
  // Indentation cannot be continued: the first backslash that is itself indented settles it.
  std::size_t settled = 0;
  for (;; ++at) {
    const char* const start = after_spaces(at, limit);
    column += static_cast<std::size_t>(start - at);
    at = *start == '#' ? end_of_comment(start, limit) : start;
    if (*at == '\n') {
      column = settled = 0;
    } else if (*at == '\t') {
      column += kTabSize - column % kTabSize;
    } else if (*at == '\f') {
      column = 0;
    } else if (*at == '\\' && at[1] == '\n') {
      settled = settled != 0 ? settled : column;
      ++at;
    } else {
      return {at, *at == '\0' ? 0 : settled != 0 ? settled : column};
    }
  }
}

const char* end_of_logical_line(const char* begin, const char* limit) {
  std::ptrdiff_t brackets = 0;
  for (const char* at = begin;;) {
    for (std::int16_t change = 0; (change = bracket_change(*at)) != kNeedsAttention; ++at) {
      brackets += change;
    }
    if (*at == '\n' && brackets > 0) {
      at = after_spaces(at + 1, limit);
    } else if (*at == '\n' || *at == '\0') {
      if (brackets != 0) {
        throw SyntaxError{begin, "brackets do not match"};
      }
      return *at == '\n' ? at + 1 : at;
    } else if (*at == '#') {
      at = end_of_comment(at, limit);
    } else if (*at == '\\') {
      at += at[1] == '\n' ? 2 : 1;
    } else {
      at = end_of_string(at, prefix_before(at, begin), limit);
    }
  }
}

const char* end_of_body(const char* at, std::size_t column, const char* limit) {
  const char* const colon = at - 1;
  while (*at == ' ' || *at == '\t' || *at == '\f' || (*at == '\\' && at[1] == '\n')) {
    at += *at == '\\' ? 2 : 1;
  }
  const bool is_on_one_line = *at != '\n' && *at != '#' && *at != '\0';
  at = end_of_logical_line(at, limit);
  if (is_on_one_line) {
    return at;
  }
  CodeLine line = next_code_line(at, limit);
  if (line.column <= column) {
    throw SyntaxError{colon, "an indented block should follow"};
  }
  do {
    at = end_of_logical_line(line.start, limit);
    line = next_code_line(at, limit);
  } while (line.column > column);
  return at;
}

std::uint32_t count_newlines(const char* begin, const char* end) {
  // A count that fits a byte, over a fixed length, compiles to vector instructions.
  constexpr std::ptrdiff_t kStride = 64;
  std::uint32_t total = 0;
  for (; end - begin >= kStride; begin += kStride) {
    std::uint8_t count = 0;
    for (std::ptrdiff_t i = 0; i < kStride; ++i) {
      count += begin[i] == '\n' ? 1 : 0;
    }
    total += count;
  }
  return total + static_cast<std::uint32_t>(std::count(begin, end, '\n'));
}

}  // namespace elfcheck::python::syntax
