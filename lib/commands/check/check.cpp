#include "check/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "causes/ignore.hpp"
#include "causes/roots.hpp"
#include "causes/scenario.hpp"
#include "causes/used_paths.hpp"
#include "check/supposing.hpp"
#include "fixes/joint.hpp"
#include "report/wording/findings.hpp"
#include "report/wording/gaps.hpp"
#include "report/wording/runs.hpp"
#include "simulate/runs.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {
namespace {

using simulate::Run;

void judge_all(const Control& control, const simulate::Runs& runs, std::vector<rules::Judged>& judged) {
  const std::size_t first = judged.size();
  judged.resize(first + runs.all.size());
  control.for_each(runs.all.size(), [&](std::size_t i) { judged[first + i] = rules::judge(runs.all[i]); });
}

/// A fault that one of the packages has alone owes nothing to their meeting.
bool has_fault_beyond(const rules::Judged& together, const std::vector<const Run*>& parts,
                      const std::vector<rules::Judged>& judged) {
  std::set<std::pair<std::string, Severity>> known;
  for (const rules::Judged& each : judged) {
    if (has(parts, each.run.get())) {
      for (const rules::Fault& fault : each.faults) {
        known.emplace(fault.key(), fault.severity());
      }
    }
  }
  return std::ranges::any_of(together.faults, [&](const rules::Fault& fault) {
    return !known.contains({fault.key(), fault.severity()});
  });
}

simulate::Runs pairs_of(const simulate::Simulation& simulation, const std::vector<rules::Judged>& alone) {
  std::vector<const Run*> loading;
  std::vector<const Run*> failing;
  for (const auto& [run, faults, gaps_of_rules] : alone) {
    (std::ranges::any_of(faults, &rules::Fault::ends_scenario) ? failing : loading).push_back(run.get());
  }
  return run_import_pairs(
      simulation, loading, failing, [&](Run together, const std::vector<const Run*>& parts) {
        return has_fault_beyond(rules::judge(std::make_shared<Run>(std::move(together))), parts, alone);
      });
}

std::vector<Scenario> scenarios_of(const Outcome& outcome) {
  std::vector<std::pair<const Run*, bool>> shown;
  StringMap<const Run*> possible;
  for (const auto& [run, faults, gaps_of_rules] : outcome.runs) {
    if (run->process && run->plan.then_possible_calls) {
      possible[run->plan.name] = run.get();
      if (!faults.empty()) {
        shown.emplace_back(run.get(), true);
      }
    } else if (run->process &&
               ((run->plan.kind != simulate::Plan::Kind::import_pair && !run->plan.is_variant()) ||
                !faults.empty())) {
      shown.emplace_back(run.get(), false);
      if (run->use_begins && run->use_begins->searches < run->process->searches().size()) {
        shown.emplace_back(run.get(), true);
      }
    }
  }
  std::vector<Scenario> scenarios(shown.size());
  outcome.facts.control.for_each(shown.size(), [&](std::size_t i) {
    const auto [run, on_use] = shown[i];
    scenarios[i] = causes::scenario_of(outcome.facts, *run, on_use);
    const bool is_runs_last = i + 1 == shown.size() || shown[i + 1].first != run;
    const auto further = is_runs_last ? possible.find(run->plan.name) : possible.end();
    scenarios[i].dlopens =
        causes::calls_of(further != possible.end() ? *further->second : *run, is_runs_last);
    if (further != possible.end() && run != further->second) {
      scenarios[i].possible = causes::possible_files(outcome.facts, *run, *further->second);
    }
    if (outcome.facts.options.list_used_files && is_runs_last) {
      scenarios[i].used =
          causes::paths_used_by(outcome.facts, further != possible.end() ? *further->second : *run);
    }
  });
  return scenarios;
}

std::vector<rules::PlacedGap> gaps_of(const Outcome& outcome) {
  std::vector<rules::PlacedGap> placed = rules::gaps_at_rest(outcome.facts);
  // A file's machine code has the same gaps in every scenario that loads it.
  std::set<gaps::Gap> in_code;
  for (const auto& [run, faults, gaps_of_rules] : outcome.runs) {
    for (const gaps::Gap& gap : gaps_of_rules) {
      if (in_code.insert(gap).second) {
        placed.push_back({gap, run->plan.name});
      }
    }
    if (run->plan.kind == simulate::Plan::Kind::import_pair || run->plan.is_variant()) {
      continue;
    }
    for (const gaps::Gap& gap : run->gaps) {
      if (!run->plan.then_possible_calls || in_code.insert(gap).second) {
        placed.push_back({gap, run->plan.name});
      }
    }
  }
  return placed;
}

void add_gaps_of_gpu_code(const causes::Causes& causes, Report& report) {
  for (const causes::Cause& cause : causes) {
    const auto* trouble = std::get_if<rules::GpuTrouble>(&cause.fault.details);
    if (trouble != nullptr && cause.fault.code == Code::not_analysed &&
        cause.fault.severity() == Severity::warning) {
      for (const std::string& path : trouble->paths) {
        report.gaps.push_back(report::gap_of({{gaps::Reason::unreadable_gpu_code, path}}));
      }
    }
  }
}

void add_roots(const Outcome& outcome, const causes::Causes& causes, const fixes::Fixes& fixes,
               Report& report) {
  const std::vector<causes::Family> families = causes::find_families(outcome.facts, causes);
  report::add_groups(outcome.facts, families, fixes, report);
  std::size_t roots = fixes.by_cause.size();
  for (const causes::Family& family : families) {
    roots -= std::min(roots, family.members.size() - 1);
  }
  if (const auto joint =
          roots > 1 ? fixes::find_joint_fix(outcome.facts, outcome.runs, causes, fixes) : std::nullopt) {
    report.joint_fix = report::joint_fix_of(outcome.facts, *joint);
  }
}

}  // namespace

Outcome run_scenarios(const Facts& facts, simulate::Plans plans) {
  const simulate::Simulation simulation(facts);
  simulate::Runs alone;
  // The report names each file's package. A snapshot holds the system's database only if that was needed.
  facts.control.for_each(facts.subject.snapshot.empty() ? 2 : 1, [&](std::size_t task) {
    if (task == 0) {
      alone = run_plans(simulation, std::move(plans));
    } else {
      facts.owners->read_ahead();
    }
  });
  simulate::Runs pairs;
  std::vector<rules::Judged> judged;
  std::vector<rules::Judged> possible;
  facts.control.for_each(2, [&](std::size_t task) {
    if (task == 0) {
      judge_all(facts.control, alone, judged);
      pairs = pairs_of(simulation, judged);
      judge_all(facts.control, pairs, judged);
    } else {
      judge_all(facts.control, simulate::run_possible_calls(facts, alone), possible);
    }
  });
  std::ranges::move(possible, std::back_inserter(judged));

  Outcome outcome{facts::with_folders(facts, causes::folders_near_failures(judged)), std::move(judged)};
  outcome.assumptions = outcome.facts.assumptions;
  std::ranges::copy(alone.assumptions, std::back_inserter(outcome.assumptions));
  for (const rules::Judged& each : outcome.runs) {
    std::ranges::move(report::assumptions_of(facts, *each.run), std::back_inserter(outcome.assumptions));
  }
  outcome.gaps = gaps_of(outcome);
  for (const gaps::Gap& gap : pairs.gaps) {
    outcome.gaps.push_back({gap});
  }
  return outcome;
}

void state_extent(const Outcome& outcome, Report& report) {
  for (const rules::PlacedGap& placed : outcome.gaps) {
    report.gaps.push_back(report::gap_of(placed));
  }
  const Subject& subject = outcome.facts.subject;
  if (const auto path = subject.unrecorded_path ? subject.unrecorded_path() : std::nullopt) {
    report.gaps.push_back(report::gap_of({{gaps::Reason::unrecorded, *path}}));
  }
  std::vector<std::string> sentences = outcome.assumptions;
  std::ranges::move(std::exchange(report.assumptions, {}), std::back_inserter(sentences));
  std::ranges::transform(report.gaps, std::back_inserter(sentences), &Gap::message);
  StringSet seen;
  for (std::string& sentence : sentences) {
    if (seen.insert(sentence).second) {
      report.assumptions.push_back(std::move(sentence));
    }
  }
}

Report report_of(const Outcome& outcome, const causes::Causes& causes) {
  const Facts& facts = outcome.facts;
  fixes::Fixes fixes =
      facts.options.find_fixes ? fixes::find_fixes(facts, outcome.runs, causes) : fixes::Fixes();
  suppose_fixes(outcome, causes, fixes);
  Report report{.scenarios = scenarios_of(outcome),
                .findings = report::findings_of(facts, causes, fixes),
                .commands_heading = report::commands_heading(facts.subject),
                .targets = facts.options.targets,
                .options = report::spell_options(facts.options)};
  if (report.targets.empty()) {
    std::ranges::transform(facts.subject.targets, std::back_inserter(report.targets), &Target::path);
  }
  add_roots(outcome, causes, fixes, report);
  if (fixes.stopped_early) {
    report.gaps.push_back(report::gap_of(
        {{.reason = gaps::Reason::fix_limit, .detail = std::to_string(fixes::Fixes::kMaxRuns)}}));
  }
  add_gaps_of_gpu_code(causes, report);
  state_extent(outcome, report);
  for (const recipes::PackageRecipe& recipe : facts.recipes->packages) {
    const auto has_it = [&](const Python& python) {
      return python.framework_named(recipe.module) != nullptr;
    };
    if (!recipe.user_file.empty() && std::ranges::none_of(facts.contents->pythons, has_it)) {
      report.warnings.push_back(
          fmt::format("--recipe {}: no target has a package called {}, so that part has no effect",
                      recipe.user_file, recipe.module));
    }
  }
  for (const std::string& code : causes::unknown_codes(facts.options.ignore)) {
    report.warnings.push_back("--ignore " + code + ": no finding has this code, so it leaves nothing out");
  }
  return report;
}

Outcome run_all(const Facts& facts) {
  Outcome outcome = run_scenarios(facts, simulate::plan_scenarios(facts));
  const auto has_process = [](const rules::Judged& each) { return each.run->process.has_value(); };
  const auto cannot_start = [](const Python& each) { return each.environment.lost_interpreter.has_value(); };
  const auto has_dead_script = [](const facts::TargetContents& each) { return !each.dead_scripts.empty(); };
  if (std::ranges::none_of(outcome.runs, has_process) &&
      std::ranges::none_of(facts.contents->pythons, cannot_start) &&
      std::ranges::none_of(facts.contents->targets, has_dead_script)) {
    throw Failure(!outcome.runs.empty() ? outcome.runs[0].run->skipped
                  : facts.subject.targets.empty()
                      ? "no target was given"
                      : facts.subject.targets[0].path + ": no program or shared library to check");
  }
  return outcome;
}

causes::Causes causes_of(const Outcome& outcome) {
  rules::Faults of_target = rules::faults_at_rest(outcome.facts);
  rules::add_gpu_faults(outcome.facts, outcome.runs, of_target);
  rules::add_first_use_faults(outcome.facts, outcome.runs, of_target);
  return causes::find_causes(outcome.facts, outcome.runs, std::move(of_target));
}

Report check(const Facts& facts) {
  const Outcome outcome = run_all(facts);
  return report_of(outcome, causes_of(outcome));
}

}  // namespace elfcheck::commands
