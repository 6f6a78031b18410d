#include "logs/cleaning.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

#include "elf/symbol_table.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck::logs {
namespace {

constexpr std::size_t kMaxStamp = 100;
constexpr std::size_t kMaxTranslation = 300;

struct TableFile {
  std::string_view name;
  const char* text;
};

constexpr std::array kTranslations{
#include "translations.inc"
};

// Chinese input methods turn punctuation full-width, and web pages curl quotes. The rest is how syslog, JSON,
// HTML and Python's repr write what they take to be special.
// clang-format off
constexpr auto kSpellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\r\n", "\n"}, {"\r", "\n"}, {"\\r\\n", "\n"}, {"\\n", "\n"}, {"#015", ""}, {"#012", "\n"}, {"#011", " "},
    {"\xEF\xBC\x9A", ":"}, {"\xEF\xBC\x8C", ","}, {"\xE2\x80\x98", "'"}, {"\xE2\x80\x99", "'"},
    {"\\u001b", "\x1b"}, {"\\u001B", "\x1b"}, {"\\x1b", "\x1b"}, {"\\033", "\x1b"}, {"#033", "\x1b"}, {"^[", "\x1b"},
    {"\\_", "_"}, {"\\/", "/"}, {"\\`", "`"}, {"\\'", "'"}, {"\\\"", "\""}, {"\\u0027", "'"}, {"\\u0060", "`"},
    {"&#x27;", "'"}, {"&#39;", "'"}, {"&#039;", "'"}, {"&apos;", "'"}, {"&#x60;", "`"}, {"&#96;", "`"},
    {"&#x2F;", "/"}, {"&quot;", "\""}, {"&nbsp;", " "}});
// clang-format on

/// The length of the ECMA-48 sequence that `text` starts with.
std::size_t escape_length(std::string_view text) {
  if (text.starts_with("\x1b]")) {
    const std::size_t end = std::min(text.find_first_of("\a\x1b\n", 2), text.size());
    return end + (text.substr(end).starts_with('\a') ? 1 : 0);
  }
  const bool has_parameters = text.starts_with("\x1b[");
  std::size_t end = has_parameters ? 2 : 1;
  while (end < text.size() && text[end] >= ' ' && text[end] < (has_parameters ? '@' : '0')) {
    ++end;
  }
  return end + (end < text.size() && text[end] > ' ' ? 1 : 0);
}

std::string unescape(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  while (!text.empty()) {
    const std::size_t run = std::min(text.find_first_of("\r\\#\xEF\xE2^&"), text.size());
    plain += text.substr(0, run);
    text.remove_prefix(run);
    const auto* spelling =
        std::ranges::find_if(kSpellings, [&](const auto& each) { return text.starts_with(each.first); });
    const bool is_known = spelling != kSpellings.end();
    plain += is_known ? spelling->second : text.substr(0, 1);
    text.remove_prefix(std::min(is_known ? spelling->first.size() : 1, text.size()));
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < plain.size();) {
    if (plain[at] == '\x1b') {
      at += escape_length(std::string_view(plain).substr(at));
    } else {
      plain[kept++] = plain[at++];
    }
  }
  plain.resize(kept);
  return plain;
}

/// The length of what a collector has put before the line's own text, as far as one stamp goes.
std::size_t stamp_length(std::string_view line) {
  const std::string_view head = line.substr(0, kMaxStamp);
  const std::string_view word = head.substr(0, head.find(' '));
  const auto past = [&](std::string_view mark) { return head.find(mark) + mark.size(); };
  const bool is_time = word.find_first_not_of("0123456789-:.,/TZ+[]") == std::string_view::npos &&
                       word.size() >= 8 && word.find_first_of(":-/") != std::string_view::npos;
  if (is_time || glob_matches("[rank*]:", word)) {
    return word.size() + 1;
  }
  // pytest, Kubernetes and quoted mail.
  for (const std::string_view mark : {"E   ", "stdout F ", "stderr F ", "> "}) {
    if (head.starts_with(mark)) {
      return mark.size();
    }
  }
  const std::string_view rest = trim(head.substr(word.size()));
  if (word.size() > 1 && word[0] == '#' && is_digit(word[1]) && !rest.empty() && is_digit(rest[0])) {
    return head.find(' ', word.size() + 1) + 1;  // BuildKit's step and time.
  }
  if (!word.empty() && rest.starts_with("| ")) {
    return past("| ");  // Compose's service.
  }
  const std::size_t process = head.find("]: ");
  return process != std::string_view::npos && process > 0 && is_digit(head[process - 1]) ? past("]: ") : 0;
}

/// Empty unless glibc has this translation of one of the loader's messages.
std::string_view english_for(std::string_view text) {
  static const auto by_hash = [] {
    std::unordered_map<std::uint32_t, std::string_view> table;
    for (const std::string_view line : trimmed_lines(kTranslations[0].text)) {
      const std::vector<std::string_view> fields = split(line, "|");
      for (std::size_t i = 1; i < fields.size(); ++i) {
        std::uint32_t hash = 0;
        std::from_chars(fields[i].begin(), fields[i].end(), hash, 16);
        table.emplace(hash, fields[0]);
      }
    }
    return table;
  }();
  const auto found = text.size() <= kMaxTranslation ? by_hash.find(elf::gnu_hash(text)) : by_hash.end();
  return found != by_hash.end() ? found->second : std::string_view();
}

void append_line(std::string& text, std::string_view line) {
  for (std::size_t stamp = stamp_length(line); stamp != 0; stamp = stamp_length(line)) {
    line.remove_prefix(std::min(stamp, line.size()));
  }
  bool follows_file = false;
  for (std::string_view piece : split(line, ":")) {
    const std::string_view english = follows_file ? english_for(trim(piece, " .'\")")) : "";
    follows_file = contains(piece, ".so") || contains(piece, "/");
    text.append(english.empty() ? "" : " ").append(english.empty() ? piece : english) += ':';
  }
  if (!line.empty()) {
    text.pop_back();
  }
  text += '\n';
}

}  // namespace

std::string clean(std::string_view bytes) {
  const std::string plain = unescape(decode(bytes));
  std::string text;
  text.reserve(plain.size() + 1);
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    append_line(text, line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  std::ranges::replace_if(text, [](char c) { return c != '\n' && (c < ' ' || c > '~'); }, ' ');
  return text;
}

std::string decode(std::string_view bytes) {
  std::size_t even_zeros = 0;
  std::size_t odd_zeros = 0;
  const std::size_t sample = std::min<std::size_t>(bytes.size(), 4096);
  for (std::size_t i = 0; i < sample; ++i) {
    (i % 2 == 0 ? even_zeros : odd_zeros) += bytes[i] == 0 ? 1 : 0;
  }
  if (bytes.starts_with("\xFF\xFE") || (odd_zeros > sample / 8 && odd_zeros > 4 * even_zeros)) {
    return from_utf16(bytes, std::endian::little);
  }
  if (bytes.starts_with("\xFE\xFF") || (even_zeros > sample / 8 && even_zeros > 4 * odd_zeros)) {
    return from_utf16(bytes, std::endian::big);
  }
  return std::string(bytes);
}

}  // namespace elfcheck::logs
