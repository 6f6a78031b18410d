#include "shell/printing.hpp"

#include "shell/unknown.hpp"

namespace elfcheck::shell {
namespace {

/// Takes the digits off the text.
char character_in(std::string_view& text, std::size_t most, int base) {
  std::size_t size = 0;
  while (size < std::min(most, text.size()) && text[size] != '-' && integer_in(text.substr(size, 1), base)) {
    ++size;
  }
  const auto code = static_cast<char>(integer_in(text.substr(0, size), base).value_or(0));
  text.remove_prefix(size);
  return code;
}

/// `flags` is what stands between the percent sign and the letter.
std::string converted(std::string_view flags, char letter, const std::string& argument) {
  constexpr std::int64_t kMaxWidth = 1000;
  const std::optional<std::int64_t> number = argument.empty() ? 0 : integer_in(argument);
  const bool is_decimal =
      (letter == 'd' || letter == 'i') && number && (argument.size() < 2 || argument[0] != '0');
  const bool needs_no_quotes = !argument.empty() && std::ranges::all_of(argument, [](char c) {
    return is_identifier_character(c) || contains("/.-:=+@%", {&c, 1});
  });
  std::string text = letter == 's' || (letter == 'q' && needs_no_quotes) ? argument
                     : letter == 'b' ? unescaped(argument, Escapes::of_echo)
                     : is_decimal    ? std::to_string(*number)
                                     : unknown();
  if (flags.empty()) {
    return text;
  }
  const std::optional<std::int64_t> width = integer_in(flags);
  if (!width || *width > kMaxWidth || *width < -kMaxWidth || !is_known(text) ||
      (flags[0] == '0' && (!is_decimal || *number < 0))) {
    return unknown();
  }
  const std::string padding(std::max<std::int64_t>(std::abs(*width) - std::ssize(text), 0),
                            flags[0] == '0' ? '0' : ' ');
  return *width < 0 ? text + padding : padding + text;
}

}  // namespace

std::string unescaped(std::string_view text, Escapes escapes) {
  constexpr std::string_view kLetters = "abefnrtv\\";
  constexpr std::string_view kMeanings = "\a\b\033\f\n\r\t\v\\";
  std::string result;
  while (!text.empty()) {
    const char first = text[0];
    text.remove_prefix(1);
    const char next = text.empty() ? ' ' : text[0];
    if (first != '\\') {
      result += first;
    } else if (const std::size_t at = kLetters.find(next); at != std::string_view::npos) {
      result += kMeanings[at];
      text.remove_prefix(1);
    } else if (next >= '0' && next <= '7') {
      text.remove_prefix(escapes == Escapes::of_echo && next == '0' ? 1 : 0);
      result += character_in(text, 3, 8);
    } else if (escapes == Escapes::of_quotes && contains("x'\"", {&next, 1})) {
      text.remove_prefix(1);
      result += next == 'x' ? character_in(text, 2, 16) : next;
    } else if (contains("cxuUE\"", {&next, 1})) {
      // The shells differ on these.
      return result + kUnknown;
    } else {
      result += '\\';
    }
  }
  return result;
}

std::string echoed(Words words, Dialect dialect) {
  std::string letters;
  const auto is_option = [&](const std::string& word) {
    return dialect == Dialect::dash
               ? word == "-n" && letters.empty()
               : word.size() > 1 && word[0] == '-' && word.find_first_not_of("neE", 1) == std::string::npos;
  };
  auto first = words.begin();
  for (; first != words.end() && is_option(*first); ++first) {
    letters += *first;
  }
  words.erase(words.begin(), first);
  const std::size_t last = letters.find_last_of("eE");
  const bool has_escapes = dialect == Dialect::dash || (last != std::string::npos && letters[last] == 'e');
  const std::string text = join(words, " ");
  return (has_escapes ? unescaped(text, Escapes::of_echo) : text) + (contains(letters, "n") ? "" : "\n");
}

std::string formatted(const Words& words) {
  constexpr std::size_t kMaxSize = std::size_t{256} << 10;
  if (words.empty() || !is_known(words[0]) || words[0].size() * words.size() > kMaxSize) {
    return unknown();
  }
  std::string text;
  std::size_t next = 1;
  // The format is used again for as long as arguments are left.
  for (std::size_t before = 0; before < next && (before == 0 || next < words.size());) {
    before = next;
    for (std::string_view rest = words[0]; !rest.empty();) {
      const std::size_t percent = std::min(rest.find('%'), rest.size());
      text += unescaped(rest.substr(0, percent), Escapes::of_format);
      const std::size_t letter = rest.find_first_not_of("-+ #.*0123456789", percent + 1);
      if (letter == std::string_view::npos) {
        break;
      }
      const std::string argument = rest[letter] != '%' && next < words.size() ? words[next++] : "";
      text += rest[letter] == '%'
                  ? "%"
                  : converted(rest.substr(percent + 1, letter - percent - 1), rest[letter], argument);
      rest.remove_prefix(letter + 1);
    }
  }
  return text.size() > kMaxSize ? unknown() : text;
}

}  // namespace elfcheck::shell
