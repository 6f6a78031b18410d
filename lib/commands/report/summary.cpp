// The verdict in words, and how far it reaches.
#include <fmt/format.h>

#include <algorithm>

#include "report/formats.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

std::string count_of(std::size_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t count_files(const Report& report) {
  StringSet files;
  for (const Scenario& scenario : report.scenarios) {
    for (const LoadedFile& file : scenario.loaded) {
      if (file.path.starts_with('/')) {
        files.insert(file.path);
      }
    }
  }
  return files.size();
}

/// Such as "1 error, 2 notes"; empty if there is no finding that counts.
std::string count_findings(const Report& report, bool is_compared) {
  std::vector<std::string> parts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count_if(report.findings, [&](const Finding& finding) {
      return counts(finding) && finding.severity == severity;
    });
    if (count != 0) {
      parts.push_back(count_of(count, (is_compared ? "new " : "") + std::string(name_of(severity))));
    }
  }
  return join(parts, ", ");
}

}  // namespace

const char* name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::passes:
      return "passes";
    case Verdict::incomplete:
      return "incomplete";
    case Verdict::fails:
      break;
  }
  return "fails";
}

std::string summary_of(const Report& report) {
  const bool is_compared =
      report.command == "diff" || std::ranges::any_of(report.findings, [](const Finding& finding) {
        return finding.status != Status::uncompared;
      });
  const std::string findings = count_findings(report, is_compared);
  const std::string scenarios = count_of(report.scenarios.size(), "scenario");
  if (!is_compared && !report.reaches(Severity::warning)) {
    return "No failure found in " + scenarios + (findings.empty() ? "" : " (" + findings + ")");
  }
  std::string summary = fmt::format("{} in {} over {}", findings.empty() ? "Nothing new" : findings,
                                    scenarios, count_of(count_files(report), "file"));
  for (const Status status : {Status::unchanged, Status::fixed}) {
    if (const auto count = std::ranges::count(report.findings, status, &Finding::status)) {
      summary += fmt::format("; {} {}", count, name_of(status));
    }
  }
  return summary;
}

std::string extent_of(const Report& report) {
  StringSet cut_short;
  StringSet loads;
  StringSet others;
  for (const Gap& gap : report.gaps) {
    if (gap.cut_short) {
      cut_short.insert(gap.scenario);
    } else {
      (gap.hides_load ? loads : others).insert(gap.message);
    }
  }
  std::vector<std::string> clauses;
  if (!cut_short.empty()) {
    clauses.push_back(count_of(cut_short.size(), "scenario") + (cut_short.size() == 1 ? " was" : " were") +
                      " cut short");
  }
  if (!loads.empty()) {
    clauses.push_back(count_of(loads.size(), "load") + " could not be followed");
  }
  if (!others.empty()) {
    clauses.push_back(count_of(others.size(), "check") + (others.size() == 1 ? " was" : " were") +
                      " incomplete");
  }
  return join(clauses, ", and ");
}

std::vector<std::string> gap_messages(const Report& report) {
  std::vector<std::string> messages;
  StringSet seen;
  for (const Gap& gap : report.gaps) {
    if (seen.insert(gap.message).second) {
      messages.push_back(gap.message);
    }
  }
  return messages;
}

std::vector<std::string> plain_assumptions(const Report& report) {
  StringSet of_gaps;
  std::ranges::transform(report.gaps, std::inserter(of_gaps, of_gaps.end()), &Gap::message);
  std::vector<std::string> plain = report.assumptions;
  std::erase_if(plain, [&](const std::string& sentence) { return of_gaps.contains(sentence); });
  return plain;
}

}  // namespace elfcheck::report
