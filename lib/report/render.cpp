// Chooses the format, and holds the wording that the formats share.
#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck {
namespace report {

const char* name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

std::string summary_of(const Report& report) {
  const auto counted = [](std::size_t count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    if (const auto count = std::ranges::count(report.findings, severity, &Finding::severity)) {
      counts.push_back(counted(count, name_of(severity)));
    }
  }
  StringSet files;
  for (const Scenario& scenario : report.scenarios) {
    for (const LoadedFile& file : scenario.loaded) {
      if (file.path.starts_with('/')) {
        files.insert(file.path);
      }
    }
  }
  return fmt::format("{} in {} over {}", counts.empty() ? "No problems" : join(counts, ", "),
                     counted(report.scenarios.size(), "scenario"), counted(files.size(), "file"));
}

std::string label_of(const LoadedFile& file) {
  return file.path.empty() ? "the program" : std::string(fs::name_of(file.path));
}

std::vector<const Finding*> findings_in(const Report& report, const Scenario& scenario) {
  std::vector<const Finding*> findings;
  for (const Finding& finding : report.findings) {
    if (finding.scenario == scenario.name || has(finding.also_in, scenario.name)) {
      findings.push_back(&finding);
    }
  }
  return findings;
}

}  // namespace report

std::string render(const Report& report, const Style& style) {
  switch (style.format) {
    case Style::Format::json:
      return report::to_json(report, style);
    case Style::Format::sarif:
      return report::to_sarif(report);
    case Style::Format::html:
      return report::to_html(report);
    default:
      return style.view == Style::View::graph  ? report::to_dot(report)
             : style.view == Style::View::tree ? report::to_tree(report, style)
                                               : report::to_text(report, style);
  }
}

std::string printable(const std::string& text) { return escape_unprintable(text); }

}  // namespace elfcheck
