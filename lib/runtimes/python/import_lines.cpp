#include "python/import_lines.hpp"

#include <algorithm>
#include <set>

#include "python/find_words.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

/// Finds long strings by their quotes alone, going forwards.
class LongStrings {
 public:
  explicit LongStrings(std::string_view text) : text_(text), next_(next_quotes(0)) {}

  /// Whether one is open at `offset`.
  bool cover(std::size_t offset) {
    while (next_ < offset) {
      const std::string_view quotes = text_.substr(next_, 3);
      is_open_ = !is_open_;
      next_ = is_open_ ? find_words(text_, next_ + 3, quotes) : next_quotes(next_ + 3);
    }
    return is_open_;
  }

 private:
  std::size_t next_quotes(std::size_t from) const { return find_words(text_, from, R"(""")", "'''"); }

  std::string_view text_;
  std::size_t next_;
  bool is_open_ = false;
};

}  // namespace

std::string import_lines(std::string_view text) {
  std::string kept;
  LongStrings long_strings(text);
  bool is_in_brackets = false;
  bool is_continued = false;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1, kept += '\n') {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = text.substr(start, end - start);
    // Most lines are in the body of a function.
    if (line.starts_with(' ') && !is_in_brackets && !is_continued) {
      continue;
    }
    const std::size_t indentation = std::ranges::find_if(line, [](char c) { return c > ' '; }) - line.begin();
    std::string_view code = line.substr(indentation);
    const bool starts_statement = indentation == 0 && !code.empty() && !code.starts_with('#') &&
                                  !code.starts_with(')') && !long_strings.cover(start);
    if (is_in_brackets || is_continued ||
        (starts_statement &&
         (code.starts_with("import ") || (code.starts_with("from ") && contains(code, " import "))))) {
      code = trim(code.substr(0, code.find('#')));
      is_in_brackets = (is_in_brackets || contains(code, "(")) && !contains(code, ")");
      is_continued = code.ends_with('\\');
      kept += code;
    }
  }
  return kept;
}

std::vector<std::string> modules_named_in(std::string_view text) {
  std::set<std::string> names;
  for (const std::string_view line : trimmed_lines(text)) {
    const bool is_from = line.starts_with("from ") && contains(line, " import");
    if (!is_from && !line.starts_with("import ")) {
      continue;
    }
    // In `from . import a, b`, the names are modules beside the file.
    const bool has_list = !is_from || line.starts_with("from . import");
    const std::string_view rest = has_list
                                      ? line.substr(line.find("import") + std::string_view("import").size())
                                      : line.substr(line.find(' '));
    for (std::string_view item : split(rest, has_list ? "," : "")) {
      item = trim(item, " (.");
      names.emplace(item.begin(), std::ranges::find_if_not(item, is_identifier_character));
    }
  }
  names.erase("");
  return {names.begin(), names.end()};
}

}  // namespace elfcheck::python
