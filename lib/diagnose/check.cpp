// The stages of a check: plan, simulate, judge, explain, fix.
#include <algorithm>
#include <atomic>

#include "diagnose/causes.hpp"
#include "diagnose/commands.hpp"
#include "diagnose/deferred_plans.hpp"
#include "diagnose/import_order.hpp"
#include "diagnose/outcome.hpp"
#include "diagnose/scenario.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

// Looking for near misses scans whole symbol tables.
constexpr std::size_t kMaxNearMissSearches = 200;

void run_new_plans(const Analysis& analysis, Outcome& outcome) {
  const std::size_t first = outcome.runs.size();
  const std::size_t total = analysis.plans.size();
  outcome.runs.resize(total);
  outcome.faults_by_run.resize(total);
  std::atomic<std::size_t> done = first;
  analysis.control.for_each(total - first, [&](std::size_t i) {
    Run& run = outcome.runs[first + i];
    run = outcome.simulation.run(analysis.plans[first + i]);
    outcome.faults_by_run[first + i] = faults_of(analysis, run);
    analysis.control.report({"simulating", ++done, total});
  });
}

/// The copy that a failing file was built with tends to lie beside it, or in a folder that it has built in.
void catalog_own_folders(Analysis& analysis, const Faults& faults) {
  for (const Fault& fault : faults) {
    const elf::Object* file =
        fault.object == loader::kNoObject ? nullptr : fault.run->object(fault.object).file;
    if (file == nullptr || !fault.is_load_failure) {
      continue;
    }
    const std::string origin(fs::parent_of(fault.finding.object));
    analysis.catalog.add_folder(analysis.view(), origin);
    for (const std::string& entry :
         entries_of(file->dynamic.runpath.value_or(file->dynamic.rpath.value_or("")))) {
      analysis.catalog.add_folder(analysis.view(),
                                  replace_all(replace_all(entry, "${ORIGIN}", origin), "$ORIGIN", origin));
    }
  }
}

bool is_ignored(const Options& options, const Finding& finding) {
  return std::ranges::any_of(options.ignore, [&](const std::string& rule) {
    const std::size_t colon = rule.find(':');
    if (rule.substr(0, colon) != finding.code) {
      return false;
    }
    const auto matches = [&](const std::string& text) {
      const std::string_view glob = std::string_view(rule).substr(colon + 1);
      return !text.empty() && (glob_matches(glob, text) || glob_matches(glob, fs::name_of(text)));
    };
    return colon == std::string::npos || matches(finding.object) || matches(finding.provider) ||
           matches(finding.library) || matches(finding.symbol) || matches(finding.scenario);
  });
}

/// Keeps the first of the most severe reports of each fault, and lists the other scenarios in it.
Faults merge_repeats(const Outcome& outcome) {
  Faults merged;
  for (const Faults& faults : outcome.faults_by_run) {
    merged.insert(merged.end(), faults.begin(), faults.end());
  }
  std::ranges::stable_sort(merged, std::greater<>(),
                           [](const Fault& fault) { return fault.finding.severity; });
  Faults unique;
  StringMap<std::size_t> positions;
  for (Fault& fault : merged) {
    if (const auto [position, is_new] = positions.try_emplace(fault.key, unique.size()); is_new) {
      unique.push_back(std::move(fault));
    } else if (Finding& first = unique[position->second].finding;
               first.scenario != fault.finding.scenario && fault.run->plan->kind != Plan::Kind::import_pair &&
               (first.also_in.empty() || first.also_in.back() != fault.finding.scenario)) {
      first.also_in.push_back(std::move(fault.finding.scenario));
    }
  }
  return unique;
}

/// What was found without a process is dropped where a scenario has run into the same files.
void add_unless_met(const Analysis& analysis, Faults more, Faults& faults) {
  StringSet met;
  const auto identity = [&](const std::string& path) {
    return path.empty() ? path : analysis.view().real_path(path);
  };
  for (const Fault& fault : faults) {
    met.insert(identity(fault.finding.object) + identity(fault.finding.provider));
    met.insert(fault.finding.provider);
    met.insert(fault.finding.code == "broken-link" ? fault.finding.object : "");
  }
  for (Fault& fault : more) {
    const Finding& finding = fault.finding;
    const bool is_repeat = finding.code == "incompatible-copies"
                               ? met.contains(identity(finding.object) + identity(finding.provider))
                               : (finding.code == "damaged-file" || finding.code == "broken-link") &&
                                     finding.severity == Severity::note && met.contains(finding.object);
    if (!is_repeat) {
      faults.push_back(std::move(fault));
    }
  }
}

Faults faults_from(const std::vector<Finding>& findings) {
  Faults faults;
  for (const Finding& finding : findings) {
    faults.push_back(make_fault(nullptr, finding));
  }
  return faults;
}

}  // namespace

Outcome::Outcome(Analysis& analysis) : simulation(analysis, analysis.world) {
  DeferredPlans deferred(analysis);
  do {
    run_new_plans(analysis, *this);
  } while (deferred.add_unloaded(runs));
  plan_import_pairs(analysis, runs, faults_by_run);
  run_new_plans(analysis, *this);
  for (const Faults& faults : faults_by_run) {
    catalog_own_folders(analysis, faults);
  }
}

Faults explained_faults(const Analysis& analysis, const Outcome& outcome) {
  Faults faults = merge_repeats(outcome);
  const auto explain_from = [&](std::size_t first) {
    analysis.control.for_each(faults.size() - first, [&](std::size_t i) {
      Fault& fault = faults[first + i];
      const bool has_graph = fault.run != nullptr && fault.run->process;
      add_causes(analysis, has_graph ? graph_of(*fault.run, true) : Scenario(), fault,
                 first + i < kMaxNearMissSearches);
    });
  };
  explain_from(0);
  const std::size_t from_runs = faults.size();
  add_unless_met(analysis, broken_link_faults(analysis, analysis.world), faults);
  add_unless_met(analysis, pairing_faults(analysis), faults);
  add_unless_met(analysis, faults_from(analysis.findings), faults);
  add_unless_met(analysis, faults_from(container_findings(analysis)), faults);
  explain_from(from_runs);
  std::erase_if(faults, [&](const Fault& fault) { return is_ignored(analysis.options, fault.finding); });
  std::ranges::stable_sort(faults, std::greater<>(),
                           [](const Fault& fault) { return fault.finding.severity; });
  return faults;
}

Report report_of(const Analysis& analysis, const Outcome& outcome) {
  Report report{.assumptions = analysis.assumptions};
  std::vector<std::pair<const Run*, bool>> shown;
  for (std::size_t i = 0; i < outcome.runs.size(); ++i) {
    const Run& run = outcome.runs[i];
    for (std::string& assumption : assumptions_of(analysis, run)) {
      add_once(report.assumptions, std::move(assumption));
    }
    if (run.process && (run.plan->kind != Plan::Kind::import_pair || !outcome.faults_by_run[i].empty())) {
      shown.emplace_back(&run, false);
      if (run.use_begins && run.use_begins->searches < run.process->searches().size()) {
        shown.emplace_back(&run, true);
      }
    }
  }
  report.scenarios.resize(shown.size());
  analysis.control.for_each(shown.size(), [&](std::size_t i) {
    report.scenarios[i] = scenario_of(analysis, *shown[i].first, shown[i].second);
  });
  return report;
}

Report check(const Subject& subject, const Options& options, const Control& control) {
  Analysis analysis(subject, options, control);
  const Outcome outcome(analysis);
  if (std::ranges::none_of(outcome.runs, [](const Run& run) { return run.process.has_value(); })) {
    throw Failure(!outcome.runs.empty() ? outcome.runs[0].skipped
                  : subject.targets.empty()
                      ? "no target was given"
                      : subject.targets[0].path + ": no program or shared library to check");
  }
  Faults faults = explained_faults(analysis, outcome);
  Report report = report_of(analysis, outcome);
  if (options.find_fixes) {
    for (std::string& limit : add_fixes(analysis, outcome, faults)) {
      report.assumptions.push_back(std::move(limit));
    }
  }
  for (Fault& fault : faults) {
    report.findings.push_back(std::move(fault.finding));
  }
  return report;
}

}  // namespace elfcheck::diagnose
