// One finding on one screen: the error as it will be seen, the files, the evidence, the fixes.
#include <fmt/core.h>

#include <utility>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr std::size_t kShown = 3;
constexpr std::size_t kLabelWidth = 11;
constexpr std::size_t kMaxMessageLines = 6;
constexpr std::size_t kLongName = 100;
constexpr std::size_t kMaxDemangled = 240;

Terminal& field(Terminal& out, std::string_view label) {
  return out.put(fmt::format("  {:<{}}", label, kLabelWidth), Ink::faint);
}

std::size_t shown_of(const Terminal& out, std::size_t count) {
  return out.is_verbose() ? count : std::min(count, kShown);
}

/// The program's own lines are separate, but a line break in a path is the target's.
std::vector<std::string_view> lines_of_message(const Finding& finding) {
  const std::string_view text = finding.program_message;
  const std::size_t quoted = finding.loader_message.empty() ? text.size() : text.find(finding.loader_message);
  std::vector<std::string_view> lines;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() ||
        (text[i] == '\n' && (i < quoted || i >= quoted + finding.loader_message.size()))) {
      lines.push_back(text.substr(start, i - start));
      start = i + 1;
    }
  }
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  return lines;
}

void write_message(Terminal& out, const Finding& finding) {
  std::string_view label = "you see";
  if (!finding.loader_message.empty() && !contains(finding.program_message, finding.loader_message)) {
    field(out, std::exchange(label, "")).line(finding.loader_message);
  }
  const std::vector<std::string_view> lines = lines_of_message(finding);
  const std::size_t shown = out.is_verbose() ? lines.size() : std::min(lines.size(), kMaxMessageLines);
  for (std::size_t i = 0; i < shown; ++i) {
    field(out, std::exchange(label, "")).line(lines[i]);
  }
  if (shown < lines.size()) {
    field(out, "").line(fmt::format("and {} more lines (-v shows them)", lines.size() - shown), Ink::faint);
  }
}

void write_symbols(Terminal& out, const Finding& finding) {
  // One long C++ name already takes several lines of the screen.
  const bool is_long =
      !out.is_verbose() && !finding.symbols.empty() && finding.symbols[0].demangled.size() > kLongName;
  const std::size_t shown = is_long ? 1 : shown_of(out, finding.symbols.size());
  for (std::size_t i = 0; i < shown; ++i) {
    const MissingSymbol& symbol = finding.symbols[i];
    const std::string_view label = i > 0 ? "" : finding.symbols.size() == 1 ? "symbol" : "symbols";
    const bool is_cut = !out.is_verbose() && symbol.demangled.size() > kMaxDemangled;
    const std::string demangled =
        is_cut ? fmt::format("{}...", std::string_view(symbol.demangled).substr(0, kMaxDemangled))
               : symbol.demangled;
    // The first one has just been shown mangled.
    if (i == 0 && !demangled.empty() && !out.is_verbose() && contains(finding.loader_message, symbol.name)) {
      field(out, label).line(demangled);
      continue;
    }
    field(out, label).line(symbol.name);
    if (!demangled.empty()) {
      field(out, "").line("= " + demangled, Ink::faint);
    }
  }
  if (shown < finding.symbols.size()) {
    field(out, "").line(fmt::format("and {} more (-v lists them)", finding.symbols.size() - shown),
                        Ink::faint);
  }
}

void write_files(Terminal& out, const Finding& finding) {
  for (const InvolvedFile& file : finding.files) {
    field(out, file.role).put(file.path, Ink::bold);
    const std::string about =
        file.release + (file.release.empty() || file.owner.empty() ? "" : ", from ") + file.owner;
    out.line(about.empty() ? "" : "  [" + about + "]");
    if (!file.chosen_because.empty()) {
      field(out, "").line("chosen because " + file.chosen_because);
    }
    if (!file.layer.empty()) {
      field(out, "").line(file.layer);
    }
  }
  if (finding.files.empty() && !finding.object.empty() && finding.object != finding.source_file &&
      !contains(finding.message, finding.object)) {
    field(out, "file").line(finding.object);
  }
  if (finding.chain.size() > 1) {
    std::vector<std::string> names;
    names.reserve(finding.chain.size());
    for (const std::string& path : finding.chain) {
      names.emplace_back(out.is_verbose() ? path : fs::name_of(path));
    }
    constexpr std::size_t kEnds = 4;
    if (!out.is_verbose() && names.size() > 2 * kEnds + 1) {
      names.erase(names.begin() + kEnds + 1, names.end() - kEnds);
      names[kEnds] = "...";
    }
    field(out, "chain").line(join(names, " -> "));
  }
}

void write_fixes(Terminal& out, const Finding& finding, CommandsShown& commands) {
  for (const Fix& fix : finding.fixes) {
    write_fix(out, fix, commands);
  }
  const std::size_t shown = out.is_verbose() ? finding.rejected_fixes.size() : 1;
  for (std::size_t i = 0; i < std::min(shown, finding.rejected_fixes.size()); ++i) {
    field(out, "rejected").line(finding.rejected_fixes[i].description);
    field(out, "").line(finding.rejected_fixes[i].reason + ".", Ink::faint);
  }
}

}  // namespace

void write_fix(Terminal& out, const Fix& fix, CommandsShown& commands) {
  field(out, "fix").put(fix.description + " ");
  out.line(fmt::format("({})", verdict_of(fix)), fix.verified ? Ink::green : Ink::faint);
  if (!fix.leaves.empty()) {
    field(out, "").line(fix.leaves + ".", Ink::yellow);
  }
  if (commands.is_repeat(fix.command)) {
    field(out, "").line("The command is shown above.", Ink::faint);
  } else if (!fix.command.empty()) {
    if (!commands.heading.empty()) {
      field(out, "").line(commands.heading, Ink::yellow);
    }
    field(out, "").line("  " + fix.command, Ink::bold);
  }
}

void write_finding(Terminal& out, const Finding& finding, bool in_brief, CommandsShown& commands) {
  out.put(finding.status == Status::uncompared ? "" : name_of(finding.status) + std::string(" "),
          finding.status == Status::fixed ? Ink::green : Ink::bold);
  out.put(fmt::format("{}[{}]", name_of(finding.severity), finding.code), ink_of(finding.severity));
  out.put(": " + finding.message, Ink::bold);
  if (out.is_quiet() || ((finding.severity == Severity::note || !counts(finding)) && !out.is_verbose())) {
    const bool says_where = finding.scenario.empty() || contains(finding.message, finding.scenario);
    out.line(says_where ? "" : " (" + finding.scenario + ")", Ink::faint);
    return;
  }
  out.line();
  if (in_brief) {
    write_message(out, finding);
    out.gap();
    return;
  }
  if (!finding.scenario.empty()) {
    const std::size_t shown = shown_of(out, finding.also_in.size());
    field(out, "scenario").put(finding.scenario);
    if (!finding.when.empty() && !contains(finding.message, finding.when) &&
        !finding.when.ends_with(finding.scenario)) {
      out.put(" (" + finding.when + ")");
    }
    for (std::size_t i = 0; i < shown; ++i) {
      out.put("; " + finding.also_in[i]);
    }
    out.line(shown < finding.also_in.size() ? fmt::format("; and {} more", finding.also_in.size() - shown)
                                            : "");
  }
  if (!finding.caused_by.empty()) {
    field(out, "because").line(finding.caused_by);
  }
  if (!finding.source_file.empty()) {
    field(out, "source").line(fmt::format("{}:{}", finding.source_file, finding.source_line));
  }
  write_message(out, finding);
  write_symbols(out, finding);
  write_files(out, finding);
  for (const std::string& evidence : finding.evidence) {
    field(out, "note").line(evidence);
  }
  write_fixes(out, finding, commands);
  out.gap();
}

}  // namespace elfcheck::report
