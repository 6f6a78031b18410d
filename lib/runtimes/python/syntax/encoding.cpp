#include "python/syntax/encoding.hpp"

#include <iconv.h>
#include <sys/auxv.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck::python::syntax {
namespace {

void unify_line_endings(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) {
    return;
  }
  for (std::size_t i = kept; i < text.size(); ++i) {
    if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (text[i + 1] != '\n') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
}

std::string_view encoding_in_comment(std::string_view comment) {
  constexpr std::string_view kWord = "coding";
  for (std::size_t at = comment.find(kWord); at != std::string_view::npos; at = comment.find(kWord)) {
    comment.remove_prefix(at + kWord.size());
    if (!comment.starts_with(':') && !comment.starts_with('=')) {
      continue;
    }
    const std::string_view rest =
        comment.substr(std::min(comment.find_first_not_of(" \t", 1), comment.size()));
    const auto end = std::ranges::find_if_not(
        rest, [](char c) { return is_identifier_character(c) || c == '-' || c == '.'; });
    if (end != rest.begin()) {
      return {rest.begin(), end};
    }
  }
  return {};
}

/// PEP 263: a comment on the first line, or on the second if the first holds no code.
std::string_view declared_encoding(std::string_view text) {
  for (int number = 1; number <= 2; ++number) {
    const std::size_t size = std::min(text.find('\n'), text.size());
    const std::string_view line = trim(text.substr(0, size), " \t\f");
    if (!line.empty() && line[0] != '#') {
      break;
    }
    if (const std::string_view name = encoding_in_comment(line); !name.empty()) {
      return name;
    }
    text.remove_prefix(std::min(size + 1, text.size()));
  }
  return {};
}

/// Python lets an editor's suffix follow the commonest names, as in utf-8-unix.
bool is_variant_of(const std::string& encoding, const std::string& family) {
  return encoding == family || encoding.starts_with(family + "-");
}

std::string from_latin1(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    append_utf8(text, static_cast<unsigned char>(byte));
  }
  return text;
}

std::optional<std::string> converted(std::string& bytes, const std::string& encoding) {
  // A static program would load the host's converters, and with them a second C library of another release.
  if (getauxval(AT_BASE) == 0) {
    return std::nullopt;
  }
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  std::string text(bytes.size() * 4, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  text.resize(text.size() - output_left);
  return input_left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

std::string decoded_source(std::string bytes) {
  unify_line_endings(bytes);
  if (constexpr std::string_view kMark = "\xef\xbb\xbf"; bytes.starts_with(kMark)) {
    bytes.erase(0, kMark.size());
    return bytes;
  }
  const std::string encoding = replace_all(to_lower(declared_encoding(bytes)), "_", "-");
  if (encoding.empty() || encoding == "utf8" || is_variant_of(encoding, "utf-8") ||
      std::ranges::all_of(bytes, [](unsigned char c) { return c < 0x80; })) {
    return bytes;
  }
  for (const char* family : {"latin1", "latin-1", "iso-8859-1", "iso-latin-1"}) {
    if (is_variant_of(encoding, family)) {
      return from_latin1(bytes);
    }
  }
  return converted(bytes, encoding).value_or(bytes);
}

}  // namespace elfcheck::python::syntax
