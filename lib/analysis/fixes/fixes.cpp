#include "fixes/fixes.hpp"

#include <algorithm>

#include "fixes/candidates.hpp"
#include "fixes/harm.hpp"
#include "fixes/trial.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using Verdict = Attempt::Verdict;

constexpr std::size_t kMaxFixes = 4;
constexpr int kMaxFoldersGathered = 12;

bool sets(const Change& change, SetVariable::How how) {
  return std::holds_alternative<SetVariable>(change) && std::get<SetVariable>(change).how == how;
}

/// Whether the fixes at hand make this one not worth its place in the report.
bool is_redundant(const Change& change, const std::vector<const Change*>& verified) {
  const auto drops = [](const Change* each) { return sets(*each, SetVariable::How::drop); };
  const auto reorders = [](const Change* each) { return std::holds_alternative<ReorderImports>(*each); };
  const bool preloads =
      sets(change, SetVariable::How::prepend) && std::get<SetVariable>(change).name == kPreload;
  return (preloads && verified.size() >= 2) || (drops(&change) && std::ranges::any_of(verified, drops)) ||
         (reorders(&change) && std::ranges::any_of(verified, reorders)) ||
         (verified.size() >= kMaxFixes && !std::holds_alternative<Uninstall>(change));
}

class Search {
 public:
  Search(const Facts& facts, const std::vector<rules::Judged>& runs)
      : baseline_(facts, runs), proposer_(facts) {}

  bool is_spent() const { return baseline_.reruns > Fixes::kMaxRuns; }

  std::vector<Attempt> attempts_for(const causes::Cause& cause) {
    std::vector<Attempt> attempts;
    std::vector<const Change*> verified;
    for (Attempt& proposed : proposals_for(cause.fault)) {
      if (is_spent() || is_redundant(*proposed.change, verified)) {
        continue;
      }
      if (std::optional<Attempt> attempt =
              proposed.obstacle ? proposed : attempt_of(proposed.change, cause)) {
        if (attempt->verdict == Verdict::verified) {
          verified.push_back(attempt->change.get());
        }
        attempts.push_back(*std::move(attempt));
      }
    }
    std::erase_if(attempts, [&](const Attempt& attempt) {
      return attempt.verdict == Verdict::partial && !verified.empty();
    });
    return attempts;
  }

 private:
  std::vector<Attempt> proposals_for(const rules::Fault& fault) {
    // No other choice among the files at hand mends these.
    if (std::holds_alternative<rules::GpuTrouble>(fault.details) ||
        has(std::vector{Code::cpu_fallback, Code::gpu_dropped, Code::broken_pin, Code::other_node,
                        Code::gconv_missing, Code::foreign_plug_in},
            fault.code)) {
      return {};
    }
    return if_recorded([&] { return proposer_.propose(fault); }, std::vector<Attempt>());
  }

  Trial& trial_of(const std::shared_ptr<const Change>& change) {
    return trials_.try_emplace(change.get(), baseline_, change).first->second;
  }

  const std::optional<Obstacle>& harm_once(const Change& change, const simulate::Run* run) {
    if (!harms_.contains(&change)) {
      harms_[&change] = harm_of(baseline_.facts, change, run);
    }
    return harms_[&change];
  }

  std::optional<Attempt> attempt_of(const std::shared_ptr<const Change>& change, const causes::Cause& cause) {
    try {
      std::optional<Attempt> attempt =
          trial_of(sets(*change, SetVariable::How::append) ? with_further_folders(change, *cause.fault.run)
                                                           : change)
              .judge(cause);
      if (attempt && attempt->verdict != Verdict::rejected) {
        if (const std::optional<Obstacle>& harm = harm_once(*attempt->change, cause.fault.run)) {
          return Attempt{attempt->change, Verdict::rejected, harm};
        }
      }
      return attempt;
    } catch (const Unrecorded& lack) {
      return Attempt{change, Verdict::rejected,
                     Obstacle{.kind = Obstacle::Kind::not_analysed, .name = lack.what()}};
    }
  }

  /// A library that is off the path tends to need others that are too.
  std::shared_ptr<const Change> with_further_folders(std::shared_ptr<const Change> change,
                                                     const simulate::Run& run) {
    for (int round = 0; round < kMaxFoldersGathered; ++round) {
      std::vector<std::string> folders = std::get<SetVariable>(*change).entries;
      for (const std::string& folder : trial_of(change).folders_wanted(run)) {
        if (folder.find_first_of(":;") == std::string::npos) {
          add_once(folders, folder);
        }
      }
      if (folders == std::get<SetVariable>(*change).entries) {
        break;
      }
      change = proposer_.share(path_with(baseline_.facts, folders));
    }
    return change;
  }

  Baseline baseline_;
  Proposer proposer_;
  std::map<const Change*, Trial> trials_;
  std::map<const Change*, std::optional<Obstacle>> harms_;
};

/// A partial fix leaves the scenario failing. Beside a remedy for the cause it only does harm: a preload of
/// another wrong copy would go on to hide the right one.
void drop_partial_fixes_of_mended_causes(const causes::Causes& causes, Fixes& fixes) {
  const auto is_mended = [&](std::size_t i) {
    return std::ranges::any_of(fixes.remedies[i], &Remedy::mends_cause);
  };
  StringSet replaced_files;
  for (std::size_t i = 0; i < fixes.by_cause.size(); ++i) {
    if (is_mended(i) && !causes[i].fault.provider.empty()) {
      replaced_files.insert(causes[i].fault.provider);
    }
  }
  for (std::size_t i = 0; i < fixes.by_cause.size(); ++i) {
    if (is_mended(i) || replaced_files.contains(causes[i].fault.provider)) {
      std::erase_if(fixes.by_cause[i],
                    [](const Attempt& attempt) { return attempt.verdict == Verdict::partial; });
    }
  }
}

}  // namespace

Fixes find_fixes(const Facts& facts, const std::vector<rules::Judged>& runs, const causes::Causes& causes) {
  Fixes fixes;
  Search search(facts, runs);
  for (std::size_t i = 0; i < causes.size() && causes[i].fault.severity() != Severity::note; ++i) {
    facts.control.report({"trying fixes", i, causes.size()});
    fixes.by_cause.push_back(search.attempts_for(causes[i]));
  }
  fixes.remedies = find_remedies(facts, causes, fixes.by_cause);
  drop_partial_fixes_of_mended_causes(causes, fixes);
  fixes.supposed.resize(fixes.by_cause.size());
  fixes.stopped_early = search.is_spent();
  return fixes;
}

}  // namespace elfcheck::fixes
