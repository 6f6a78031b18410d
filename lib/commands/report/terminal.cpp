#include "report/terminal.hpp"

#include <algorithm>
#include <array>

#include "support/unicode.hpp"

namespace elfcheck::report {

Ink ink_of(Severity severity) {
  return severity == Severity::error ? Ink::red : severity == Severity::warning ? Ink::yellow : Ink::cyan;
}

Terminal& Terminal::put(std::string_view text, Ink ink) {
  constexpr std::array kCodes = {"",           "\x1b[1m",  "\x1b[2m", "\x1b[1;31m",
                                 "\x1b[1;33m", "\x1b[32m", "\x1b[36m"};
  const bool colored = style_.color && ink != Ink::plain && !text.empty();
  text_ += colored ? kCodes[static_cast<std::size_t>(ink)] : "";
  text_ += escape_unprintable(text);
  text_ += colored ? "\x1b[0m" : "";
  return *this;
}

Terminal& Terminal::line(std::string_view text, Ink ink) {
  put(text, ink);
  text_ += '\n';
  return *this;
}

void Terminal::block(std::string_view text) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\t\n"), text.size() - 1);
    const bool is_layout = text[end] == '\t' || text[end] == '\n';
    put(text.substr(0, is_layout ? end : end + 1));
    text_.append(is_layout ? 1 : 0, text[end]);
    text.remove_prefix(end + 1);
  }
}

std::string Terminal::take() {
  if (text_.ends_with("\n\n")) {
    text_.pop_back();
  }
  return std::move(text_);
}

void Terminal::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) {
    text_ += '\n';
  }
}

void Terminal::table(const std::vector<std::string>& columns,
                     const std::vector<std::vector<std::string>>& rows) {
  // One long C++ name would otherwise pad every other row.
  constexpr std::size_t kMaxWidth = 64;
  std::vector<std::size_t> widths;
  const auto measure = [&](const std::vector<std::string>& row) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], std::min(row[i].size(), kMaxWidth));
    }
  };
  const auto write = [&](const std::vector<std::string>& row, Ink ink) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += "  " + row[i] + std::string(widths[i] - std::min(widths[i], row[i].size()), ' ');
    }
    line(std::string_view(text).substr(0, text.find_last_not_of(' ') + 1), ink);
  };
  measure(columns);
  std::ranges::for_each(rows, measure);
  if (!columns.empty()) {
    write(columns, Ink::faint);
  }
  for (const std::vector<std::string>& row : rows) {
    write(row, Ink::plain);
  }
}

}  // namespace elfcheck::report
