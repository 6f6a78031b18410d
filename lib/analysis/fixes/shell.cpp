#include "fixes/shell.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck::fixes {

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) { return is_identifier_character(c) || contains("-+./:,@%", {&c, 1}); };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
    return std::string(text);
  }
  if (is_printable(text)) {
    return "'" + replace_all(text, "'", "'\\''") + "'";
  }
  // printf is the one way to spell any byte that every shell has. A substitution drops final newlines,
  // though.
  const std::size_t kept = text.find_last_not_of('\n') + 1;
  std::string word = "\"$(printf '";
  for (const char c : text.substr(0, kept)) {
    const bool as_is = is_plain(c) && c != '%' && c != '-';
    word += as_is ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  word += "')\"";
  return kept == text.size() ? word : word + "$'" + replace_all(text.substr(kept), "\n", "\\n") + "'";
}

std::string dockerfile_env(const std::string& name, const std::string& value) {
  // A Dockerfile has no way to spell a control character.
  if (!is_printable(value)) {
    return {};
  }
  std::string escaped = value;
  for (const char* special : {"\\", "\"", "$"}) {
    escaped = replace_all(escaped, special, std::string("\\") + special);
  }
  return "ENV " + name + "=\"" + escaped + "\"";
}

}  // namespace elfcheck::fixes
