// The report for a terminal: whichever sections it has.
#include <fmt/core.h>

#include <span>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "report/terminal.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

constexpr std::size_t kShownLookups = 12;
constexpr std::size_t kShownAssumptions = 5;
constexpr std::size_t kShownAssumptionsIfHealthy = 3;

void write_verdict(Terminal& out, const Report& report) {
  std::string line = summary_of(report) + ".";
  if (const std::string extent = extent_of(report); !extent.empty()) {
    line += " " + extent;
    if (!out.is_verbose()) {
      line += gap_messages(report).size() == 1 ? "; -v lists it" : "; -v lists them";
    }
    line += ".";
  }
  if (report.reaches(Severity::error)) {
    out.line(line, Ink::red);
  } else if (report.reaches(Severity::warning) || report.verdict() == Verdict::incomplete) {
    out.line(line, Ink::yellow);
  } else {
    out.line(line, Ink::green);
  }
}
void write_listings(Terminal& out, const Report& report) {
  for (const Listing& listing : report.listings) {
    if (report.listings.size() > 1) {
      out.line(listing.path + ":");
    }
    out.block(listing.text);
  }
}

void write_lookup(Terminal& out, const Lookup& lookup) {
  out.put(lookup.name, Ink::bold).line(lookup.version.empty() ? "" : ", version " + lookup.version);
  if (!lookup.demangled.empty()) {
    out.line("  = " + lookup.demangled, Ink::faint);
  }
  out.put("  scenario  ", Ink::faint).line(lookup.scenario);
  const bool is_unasked = lookup.chain.empty() && lookup.is_symbol;
  out.put("  asked by  ", Ink::faint)
      .line(is_unasked             ? "nothing"
            : lookup.chain.empty() ? "the program"
                                   : lookup.chain.back());
  if (lookup.chain.size() > 1) {
    std::vector<std::string> names;
    names.reserve(lookup.chain.size());
    for (const std::string& path : lookup.chain) {
      names.emplace_back(fs::name_of(path));
    }
    out.put("  chain     ", Ink::faint).line(join(names, " -> "));
  }
  for (const Candidate& candidate : lookup.candidates) {
    const Ink ink = candidate.outcome == "chosen"   ? Ink::green
                    : candidate.outcome == "absent" ? Ink::faint
                                                    : Ink::yellow;
    out.put(fmt::format("  {:<10}", is_unasked ? "found" : candidate.outcome), ink);
    out.put(candidate.path.empty() ? candidate.via : candidate.path)
        .line("  (" + candidate.reason + ")", Ink::faint);
  }
  if (lookup.result.empty() && !is_unasked) {
    out.line(lookup.is_symbol ? "  unresolved" : "  not found", Ink::red);
  }
  out.gap();
}

void write_lookups(Terminal& out, const Report& report) {
  // A popular library or symbol has hundreds of askers that all get the same answer.
  StringMap<std::size_t> answers;
  std::size_t hidden = 0;
  for (const Lookup& lookup : report.lookups) {
    const std::size_t times = ++answers[lookup.name + "\n" + lookup.result];
    if (out.is_verbose() || times == 1 || (times <= 3 && report.lookups.size() <= kShownLookups)) {
      write_lookup(out, lookup);
    } else {
      ++hidden;
    }
  }
  if (hidden != 0) {
    out.line(fmt::format("{} more requests get one of these answers (-v lists them).", hidden));
  }
}

}  // namespace

void write_assumptions(Terminal& out, const Report& report) {
  if (out.is_quiet()) {
    return;
  }
  out.gap();
  const std::vector<std::string> assumptions = plain_assumptions(report);
  // The verdict must stay in sight, and a healthy target's report within ten lines.
  std::size_t shown = report.reaches(Severity::warning) ? kShownAssumptions : kShownAssumptionsIfHealthy;
  if (out.is_verbose() || assumptions.size() <= shown + 1) {
    shown = assumptions.size();
  }
  for (const std::string& assumption : std::span(assumptions).first(shown)) {
    out.put("assumed: ", Ink::faint).line(assumption);
  }
  if (shown < assumptions.size()) {
    out.line(fmt::format("and {} more assumptions (-v lists them)", assumptions.size() - shown), Ink::faint);
  }
  if (out.is_verbose()) {
    for (const std::string& message : gap_messages(report)) {
      out.put("gap: ", Ink::faint).line(message);
    }
  }
}

std::string to_text(const Report& report, const Style& style) {
  Terminal out(style);
  if (report.command == "ldd") {
    write_listings(out, report);
    return out.take();
  }
  for (const std::string& remark : report.remarks) {
    out.line(remark).gap();
  }
  for (const Table& table : report.tables) {
    out.gap();
    out.line(table.title, Ink::bold).table(table.columns, table.rows);
  }
  write_lookups(out, report);
  write_inventory(out, report);
  if (report.command == "needs") {
    write_needs(out, report);
  }
  write_findings(out, report);
  if (out.is_verbose()) {
    out.gap();
    for (const Scenario& scenario : report.scenarios) {
      out.put("checked: ", Ink::faint).line(scenario.name);
    }
    for (const DlopenCall& call : all_calls(report)) {
      if (is_possible(call) && call.path.empty()) {
        out.put("optional: ", Ink::faint).line(describe_call(call));
      }
    }
  }
  write_assumptions(out, report);
  if ((report.command == "check" || report.command == "diff") && !out.is_quiet()) {
    write_verdict(out, report);
  }
  return out.take();
}

}  // namespace elfcheck::report
