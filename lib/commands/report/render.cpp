// Chooses the format, and holds the wording that the formats share.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck {
namespace report {

const char* name_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

const char* name_of(Status status) {
  constexpr std::array kNames{"", "new", "unchanged", "fixed"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string describe_change(const ChangedLibrary& change) {
  const auto shown = [](const Resolved& file) {
    const std::string about =
        file.release + (file.release.empty() || file.owner.empty() ? "" : ", from ") + file.owner;
    return about.empty() ? file.path : fmt::format("{} [{}]", file.path, about);
  };
  if (!change.before || !change.after) {
    return change.before
               ? fmt::format("{} was {}, and is no longer loaded", change.name, shown(*change.before))
           : change.after ? fmt::format("{} is newly loaded, as {}", change.name, shown(*change.after))
                          : change.name;
  }
  return fmt::format("{} was {}, and is {}", change.name, shown(*change.before),
                     shown(*change.before) == shown(*change.after) ? "another build" : shown(*change.after));
}

std::vector<std::vector<std::size_t>> members_of_groups(const Report& report) {
  std::vector<std::vector<std::size_t>> members(report.groups.size());
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    if (const std::size_t group = report.findings[i].group.value_or(members.size()); group < members.size()) {
      members[group].push_back(i);
    }
  }
  return members;
}

std::string label_of(const LoadedFile& file) {
  return file.path.empty() ? "the program" : std::string(fs::name_of(file.path));
}

std::vector<const Finding*> findings_in(const Report& report, const Scenario& scenario) {
  std::vector<const Finding*> findings;
  for (const Finding& finding : report.findings) {
    if (finding.status != Status::fixed &&
        (finding.scenario == scenario.name || has(finding.also_in, scenario.name))) {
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
