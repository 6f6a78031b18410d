// Proves fixes: makes each change in a what-if world and runs every plan again.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "diagnose/causes.hpp"
#include "diagnose/change.hpp"
#include "diagnose/outcome.hpp"
#include "diagnose/shell.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

constexpr std::size_t kMaxFixes = 4;
// A count and not a time, so that the report is the same on every machine.
constexpr std::size_t kMaxRuns = 60'000;
constexpr int kMaxFoldersGathered = 12;

/// What one plan gives in a what-if world.
struct Rerun {
  StringSet keys;
  /// The first thing that is worse than before; empty if nothing is.
  std::string harm;
  /// The folders that hold what it now misses.
  std::vector<std::string> wanted_folders;
};

class Prover {
 public:
  Prover(const Analysis& analysis, const Outcome& outcome) : analysis_(analysis), outcome_(outcome) {
    for (std::size_t i = 0; i < outcome.runs.size(); ++i) {
      index_of_[&outcome.runs[i]] = i;
      for (const Fault& fault : outcome.faults_by_run[i]) {
        Severity& worst = known_.try_emplace(fault.key, Severity::note).first->second;
        worst = std::max(worst, fault.finding.severity);
      }
    }
  }

  bool is_spent() const { return runs_ > kMaxRuns; }

  void find_fixes(Fault& fault) {
    Finding& finding = fault.finding;
    std::vector<Fix> verified = swap_of_pair(fault);
    for (Change& change : candidate_changes(analysis_, fault)) {
      const bool is_redundant =
          (change.kind == Change::Kind::preload && verified.size() >= 2) ||
          (change.kind == Change::Kind::drop_entry && last_verified_ == change.kind && !verified.empty()) ||
          (change.kind == Change::Kind::swap_imports && last_verified_ == change.kind && !verified.empty());
      if (is_spent() || is_redundant ||
          (verified.size() >= kMaxFixes && change.kind != Change::Kind::uninstall)) {
        continue;
      }
      if (!change.objection.empty()) {
        finding.rejected_fixes.push_back({change.description, change.objection});
        continue;
      }
      if (change.kind == Change::Kind::reorder && fault.search != loader::kNoSearch &&
          finding.provider.empty()) {
        gather_folders(fault, change);
      }
      const std::optional<std::string> harm = judge(fault, change);
      if (harm && harm->empty()) {
        verified.push_back(fix_for(analysis_, change));
        verified.back().verified = true;
        last_verified_ = change.kind;
      } else if (harm) {
        finding.rejected_fixes.push_back({change.description, *harm});
      }
    }
    finding.fixes.insert(finding.fixes.begin(), verified.begin(), verified.end());
  }

 private:
  struct Trial {
    Trial(const Analysis& analysis, const Change& change) : simulation(analysis, apply(analysis, change)) {}

    Simulation simulation;
    std::vector<std::optional<Rerun>> reruns;
  };

  /// Many findings share a fix, which is then tried once.
  Trial& trial_of(const Change& change) {
    const Fix fix = fix_for(analysis_, change);
    Trial& trial = trials_.try_emplace(fix.description + fix.command, analysis_, change).first->second;
    trial.reruns.resize(outcome_.runs.size());
    return trial;
  }

  Rerun rerun(const Trial& trial, std::size_t index) const {
    const Run& before = outcome_.runs[index];
    Rerun result;
    try {
      const Run after = trial.simulation.run(*before.plan);
      for (const Fault& fault : faults_of(analysis_, after)) {
        result.keys.insert(fault.key);
        const Finding& finding = fault.finding;
        const auto known = known_.find(fault.key);
        const bool is_new = known == known_.end() || known->second < finding.severity;
        // A failure that is merely a warning still counts where the same step used to be made.
        const bool matters = finding.severity == Severity::error ||
                             (fault.is_load_failure && before.attempted.contains(fault.request));
        if (is_new && matters && result.harm.empty()) {
          result.harm = fmt::format("{} would then fail: {}", finding.scenario, finding.message);
        }
      }
      if (result.harm.empty() && leaves_the_target(after)) {
        result.harm = before.plan->request + " would then come from outside the folders that were given";
      }
      result.wanted_folders = folders_wanted_by(after);
    } catch (const Failure& failure) {
      result.harm = failure.what();
    }
    return result;
  }

  /// Loading some other copy in place of the one to be checked fixes nothing.
  bool leaves_the_target(const Run& run) const {
    if (run.plan->role != Plan::Role::folder_library || !run.process ||
        run.first_own >= run.process->objects().size() ||
        run.object(run.first_own).name != run.plan->request) {
      return false;
    }
    return !has(analysis_.folders, fs::parent_of(run.path_of(run.first_own)));
  }

  std::vector<std::string> folders_wanted_by(const Run& run) const {
    std::vector<std::string> folders;
    for (const Event& event : run.events) {
      for (const loader::Problem& problem : event.step.problems) {
        if (problem.kind == loader::Problem::Kind::library_not_found &&
            event.stakes.severity != Severity::note) {
          const Fault asker{.finding = {.object = run.path_of(problem.object)}};
          if (const auto copies = usable_copies(analysis_, asker, problem.library); !copies.empty()) {
            add_once(folders, std::string(fs::parent_of(copies[0])));
          }
        }
      }
    }
    return folders;
  }

  const Rerun& rerun_own(Trial& trial, const Fault& fault) {
    const std::size_t index = index_of_.at(fault.run);
    if (!trial.reruns[index]) {
      ++runs_;
      trial.reruns[index] = rerun(trial, index);
    }
    return *trial.reruns[index];
  }

  /// A library that is off the path tends to need others that are too.
  void gather_folders(const Fault& fault, Change& change) {
    std::vector<std::string> folders{entries_of(*change.library_path).back()};
    for (int round = 0; round < kMaxFoldersGathered; ++round) {
      const std::size_t before = folders.size();
      for (const std::string& folder : rerun_own(trial_of(change), fault).wanted_folders) {
        if (folder.find_first_of(":;") == std::string::npos) {
          add_once(folders, folder);
        }
      }
      if (folders.size() == before) {
        return;
      }
      change = add_to_path(analysis_, folders, false);
    }
  }

  /// Nothing if the fault stays or only changes its form; otherwise the harm done elsewhere, if any.
  std::optional<std::string> judge(const Fault& fault, const Change& change) {
    Trial& trial = trial_of(change);
    if (fault.run == nullptr) {
      const Faults left = broken_link_faults(analysis_, trial.simulation.world());
      if (std::ranges::count(left, fault.key, &Fault::key) != 0) {
        return std::nullopt;
      }
    } else if (const Rerun& own = rerun_own(trial, fault); own.keys.contains(fault.key)) {
      return std::nullopt;
    } else if (!own.harm.empty()) {
      return own.harm;
    }
    runs_ +=
        static_cast<std::size_t>(std::ranges::count(trial.reruns, false, &std::optional<Rerun>::has_value));
    analysis_.control.for_each(trial.reruns.size(), [&](std::size_t i) {
      if (!trial.reruns[i]) {
        trial.reruns[i] = rerun(trial, i);
      }
    });
    for (const std::optional<Rerun>& result : trial.reruns) {
      if (!result->harm.empty()) {
        return result->harm;
      }
      if (result->keys.contains(fault.key)) {
        return std::nullopt;
      }
    }
    return std::string();
  }

  /// Both orders of a pair have been run already.
  std::vector<Fix> swap_of_pair(Fault& fault) const {
    if (fault.finding.code != "import-order") {
      return {};
    }
    const Plan& plan = *fault.run->plan;
    const std::vector<std::string> reversed{plan.modules[1], plan.modules[0]};
    for (std::size_t i = 0; i < outcome_.runs.size(); ++i) {
      const Plan& other = *outcome_.runs[i].plan;
      if (other.python == plan.python && other.modules == reversed &&
          std::ranges::none_of(outcome_.faults_by_run[i],
                               [](const Fault& found) { return found.finding.code == "import-order"; })) {
        const std::string& interpreter = plan.python->environment.interpreter;
        const std::string command =
            fmt::format("{} -c {}", shell_word(interpreter.empty() ? "python" : interpreter),
                        shell_word("import " + join(reversed, "; import ")));
        return {{.description = fmt::format("Import {} before {}.", reversed[0], reversed[1]),
                 .command = run_command(analysis_.subject.place, command),
                 .verified = true}};
      }
    }
    fault.finding.evidence.emplace_back("The other order fails too.");
    return {};
  }

  const Analysis& analysis_;
  const Outcome& outcome_;
  std::map<const Run*, std::size_t> index_of_;
  StringMap<Severity> known_;
  std::map<std::string, Trial> trials_;
  std::size_t runs_ = 0;
  Change::Kind last_verified_ = Change::Kind::link;
};

}  // namespace

std::vector<std::string> add_fixes(const Analysis& analysis, const Outcome& outcome, Faults& faults) {
  Prover prover(analysis, outcome);
  for (std::size_t i = 0; i < faults.size() && faults[i].finding.severity != Severity::note; ++i) {
    analysis.control.report({"trying fixes", i, faults.size()});
    prover.find_fixes(faults[i]);
    if (faults[i].finding.fixes.empty()) {
      if (std::optional<Fix> advice = advice_for(analysis, faults[i])) {
        faults[i].finding.fixes.push_back(std::move(*advice));
      }
    }
  }
  if (prover.is_spent()) {
    return {
        fmt::format("The search for fixes stopped after {} simulations, so later findings have none that is "
                    "verified. Check their files on their own.",
                    kMaxRuns)};
  }
  return {};
}

}  // namespace elfcheck::diagnose
