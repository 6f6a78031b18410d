#include "diff/matching.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "fs/path.hpp"
#include "report/identity.hpp"
#include "rules/fault.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

using report::without_versions;

const std::string& path_of(const Finding& finding) {
  return finding.object.empty() ? finding.provider : finding.object;
}

/// A report of the first release has no places.
std::string place_of(const Finding& finding) {
  const std::string& path = path_of(finding);
  const std::size_t site = path.rfind("-packages/");
  return !finding.place.empty()      ? finding.place
         : site == std::string::npos ? path
                                     : "$SITE" + path.substr(path.find('/', site));
}

/// The closest first.
constexpr std::array<std::string (*)(const Finding&), 4> kSpellings{
    [](const Finding& finding) { return path_of(finding); },
    place_of,
    [](const Finding& finding) { return without_versions(path_of(finding)); },
    [](const Finding& finding) { return without_versions(place_of(finding)); },
};

bool share_a_symbol(const Finding& one, const Finding& other) {
  StringSet names;
  std::ranges::transform(one.symbols, std::inserter(names, names.end()), &MissingSymbol::name);
  return (one.symbols.empty() && other.symbols.empty()) ||
         std::ranges::any_of(other.symbols,
                             [&](const MissingSymbol& symbol) { return names.contains(symbol.name); });
}

StringSet scenarios_that_loaded(const Report& report) {
  StringSet names;
  std::ranges::transform(report.scenarios, std::inserter(names, names.end()), &Scenario::name);
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::error) {
      names.erase(finding.scenario);
      std::ranges::for_each(finding.also_in, [&](const std::string& name) { names.erase(name); });
    }
  }
  return names;
}

bool fails_any_of(const Finding& finding, const StringSet& scenarios) {
  const auto is_among = [&](const std::string& name) { return scenarios.contains(name); };
  return finding.severity == Severity::error &&
         (is_among(finding.scenario) || std::ranges::any_of(finding.also_in, is_among));
}

/// Finds the gaps that may hide a finding which is no longer reported.
class Hiding {
 public:
  Hiding(const Report& earlier, const Report& later) {
    // The earlier report had the finding in spite of its own gaps, so those do not hide it.
    StringSet known;
    for (const Gap& gap : earlier.gaps) {
      known.insert(kind_of_gap(gap));
    }
    for (const Gap& gap : later.gaps) {
      if (gap.cut_short && gap.scenario == rules::kContainerStart) {
        of_everything_ = &gap;
      }
      if (gap.cut_short || (gap.hides_load && !known.contains(kind_of_gap(gap)))) {
        by_scenario_.try_emplace(gap.scenario, &gap);
        by_file_.try_emplace(gap.file, &gap);
      }
    }
    for (const Scenario& scenario : later.scenarios) {
      for (const LoadedFile& file : scenario.loaded) {
        if (!file.rolled_back && !by_file_.contains(file.path)) {
          loading_.insert(scenario.name + "\n" + file.path);
        }
      }
    }
  }

  /// Null if the finding is known to be gone.
  const Gap* gap_over(const Finding& finding) const {
    if (loading_.contains(finding.scenario + "\n" + finding.object)) {
      return nullptr;
    }
    // A gap names its scenario without a later phase, such as ", then use the GPU".
    if (const auto found = by_scenario_.find(finding.scenario.substr(0, finding.scenario.rfind(", then ")));
        found != by_scenario_.end() && !found->first.empty()) {
      return found->second;
    }
    for (std::string_view path = path_of(finding); path.size() > 1; path = fs::parent_of(path)) {
      if (const auto found = by_file_.find(path); found != by_file_.end()) {
        return found->second;
      }
    }
    return of_everything_;
  }

 private:
  static std::string kind_of_gap(const Gap& gap) {
    return gap.reason + "\n" + without_versions(fs::name_of(gap.file));
  }

  StringMap<const Gap*> by_scenario_;
  StringMap<const Gap*> by_file_;
  const Gap* of_everything_ = nullptr;
  /// Each scenario with a file that loads in it.
  StringSet loading_;
};

}  // namespace

void compare_findings(Report earlier_report, Report& report) {
  const StringSet loaded_before = scenarios_that_loaded(earlier_report);
  std::vector<Finding>& earlier = earlier_report.findings;
  std::ranges::for_each(earlier, [](Finding& finding) { finding.status = Status::fixed; });
  std::ranges::for_each(report.findings, [](Finding& finding) { finding.status = Status::added; });
  for (const auto spell : kSpellings) {
    StringMap<std::list<Finding*>> open;
    for (Finding& finding : earlier) {
      if (finding.status == Status::fixed) {
        open[report::kind_of(finding) + spell(finding)].push_back(&finding);
      }
    }
    for (Finding& finding : report.findings) {
      if (finding.status != Status::added) {
        continue;
      }
      std::list<Finding*>& alike = open[report::kind_of(finding) + spell(finding)];
      const auto same =
          std::ranges::find_if(alike, [&](const Finding* other) { return share_a_symbol(finding, *other); });
      if (same != alike.end()) {
        finding.status = (*same)->status = Status::unchanged;
        alike.erase(same);
      }
    }
  }
  // A fault that was known elsewhere is news to a scenario that used to load.
  for (Finding& finding : report.findings) {
    if (fails_any_of(finding, loaded_before)) {
      finding.status = Status::added;
    }
  }
  const Hiding hiding(earlier_report, report);
  for (Finding& finding : earlier) {
    if (finding.status != Status::fixed) {
      continue;
    }
    if (const Gap* gap = hiding.gap_over(finding)) {
      if (finding.severity != Severity::note) {
        report.remarks.push_back("Not known to be fixed: " + finding.message + ". " + gap->message);
      }
      continue;
    }
    finding.fixes.clear();
    finding.rejected_fixes.clear();
    finding.group.reset();
    report.findings.push_back(std::move(finding));
  }
}

}  // namespace elfcheck::commands
