#include "support/text.hpp"

namespace elfcheck {

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  if (text.empty()) {
    return pieces;
  }
  for (std::size_t start = 0;;) {
    const std::size_t end =
        separators.size() == 1 ? text.find(separators[0], start) : text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    if (end == std::string_view::npos) {
      return pieces;
    }
    start = end + 1;
  }
}

std::vector<std::string_view> trimmed_lines(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.remove_prefix(3);
  }
  std::vector<std::string_view> lines = split(text, "\n");
  for (std::string_view& line : lines) {
    line = trim(line);
  }
  std::erase(lines, std::string_view());
  return lines;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (i != 0) {
      joined += separator;
    }
    joined += pieces[i];
  }
  return joined;
}

std::string_view trim(std::string_view text, std::string_view characters) {
  const std::size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') {
      c = static_cast<char>(c - 'A' + 'a');
    }
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = text.find(from); !from.empty() && at != std::string_view::npos;
       at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

// Backtracks to the latest star only, which keeps the time polynomial for any pattern.
bool glob_matches(std::string_view pattern, std::string_view text) {
  // Most texts differ in what follows the last star, which takes no search to see.
  for (; !pattern.empty() && !text.empty() && pattern.back() != '*'; text.remove_suffix(1)) {
    if (pattern.back() != '?' && pattern.back() != text.back()) {
      return false;
    }
    pattern.remove_suffix(1);
  }
  std::size_t in_pattern = 0;
  std::size_t in_text = 0;
  std::size_t star = std::string_view::npos;
  std::size_t text_at_star = 0;
  while (in_text < text.size()) {
    const bool more = in_pattern < pattern.size();
    if (more && pattern[in_pattern] == '*') {
      star = in_pattern++;
      text_at_star = in_text;
    } else if (more && (pattern[in_pattern] == '?' || pattern[in_pattern] == text[in_text])) {
      ++in_pattern;
      ++in_text;
    } else if (star != std::string_view::npos) {
      in_pattern = star + 1;
      in_text = ++text_at_star;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const std::string& glob) { return glob_matches(glob, text); });
}

std::string describe(std::errc error) { return std::make_error_code(error).message(); }

}  // namespace elfcheck
