#include "python/syntax/prose.hpp"

#include <algorithm>

#include "python/syntax/encoding.hpp"
#include "python/syntax/skip.hpp"
#include "python/syntax/syntax_error.hpp"
#include "support/text.hpp"

namespace elfcheck::python::syntax {
namespace {

/// The newline after a statement that is one plain string and no more; else null.
const char* end_of_docstring(const char* start, const char* limit) {
  const char* const quote =
      start + (*start == 'r' || *start == 'R' || *start == 'u' || *start == 'U' ? 1 : 0);
  if (*quote != '"' && *quote != '\'') {
    return nullptr;
  }
  const char* const end =
      std::find_if(end_of_string(quote, {}, limit), limit, [](char c) { return c != ' '; });
  return *end == '\n' ? end : nullptr;
}

/// `gap` has the blank lines and comments before a statement, and its indentation.
void append_gap(std::string& code, std::string_view gap) {
  const std::size_t last = gap.rfind('\n');
  // A backslash may carry the indentation on to the next line.
  if (last != std::string_view::npos && !contains(gap, "\\\n")) {
    code.append(count_newlines(gap.data(), gap.data() + gap.size()), '\n');
    gap.remove_prefix(last + 1);
  }
  code += gap;
}

}  // namespace

std::string without_prose(const std::string& bytes) {
  if (bytes.find('\0') != std::string::npos) {
    return bytes;
  }
  const std::string text = decoded_source(bytes);
  const char* const limit = text.data() + text.size();
  std::string code;
  code.reserve(text.size());
  const char* at = text.data();
  try {
    while (at < limit) {
      const char* const start = next_code_line(at, limit).start;
      append_gap(code, {at, start});
      at = start;
      if (const char* const end = end_of_docstring(start, limit)) {
        // It may be all that its block holds.
        code += "''";
        code.append(count_newlines(start, end + 1), '\n');
        at = end + 1;
      } else {
        at = end_of_logical_line(start, limit);
        code.append(start, at);
      }
    }
  } catch (const SyntaxError&) {
    code.append(at, limit);
  }
  // Its reader decodes it again, which a second byte order mark or a kept declaration would spoil.
  return decoded_source(code) == code ? code : bytes;
}

}  // namespace elfcheck::python::syntax
