// Builds text for a terminal. All that passes through is escaped, so a target cannot move the cursor.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elfcheck/report.hpp"
#include "report/formats.hpp"

namespace elfcheck::report {

enum class Ink { plain, bold, faint, red, yellow, green, cyan };

Ink ink_of(Severity severity);

class Terminal {
 public:
  explicit Terminal(const Style& style) : style_(style) {}

  bool is_verbose() const { return style_.detail == Style::Detail::verbose; }
  bool is_quiet() const { return style_.detail == Style::Detail::quiet; }

  Terminal& put(std::string_view text, Ink ink = Ink::plain);
  Terminal& line(std::string_view text = {}, Ink ink = Ink::plain);
  /// Keeps tabs and line breaks, for text that was laid out by the library.
  void block(std::string_view text);
  /// An empty line, unless there is one already.
  void gap();
  void table(const std::vector<std::string>& columns, const std::vector<std::vector<std::string>>& rows);

  /// Without a gap at its end.
  std::string take();

 private:
  Style style_;
  std::string text_;
};

/// In brief, it is the headline and the loader's message.
void write_finding(Terminal& out, const Finding& finding, bool in_brief, CommandsShown& commands);
void write_fix(Terminal& out, const Fix& fix, CommandsShown& commands);
/// The findings, those of one root together; then what has changed, and the fixes for all of it.
void write_findings(Terminal& out, const Report& report);
void write_inventory(Terminal& out, const Report& report);
void write_needs(Terminal& out, const Report& report);
void write_assumptions(Terminal& out, const Report& report);

}  // namespace elfcheck::report
