// One change, tried: what the scenarios give with it, and what that means for a fault.
#pragma once

#include <map>

#include "fixes/fixes.hpp"
#include "simulate/simulation.hpp"

namespace elfcheck::fixes {

/// Carries out the plan in a what-if view, and runs every rule on it.
rules::Judged judge_again(const simulate::Simulation& simulation, const rules::Plan& plan);

/// The target as it is, which all trials compare with.
class Baseline {
 public:
  Baseline(const Facts& facts, const std::vector<rules::Judged>& runs);

  const Facts& facts;
  /// The faults of each run.
  std::map<const simulate::Run*, const rules::Faults*> faults;
  StringSet keys;
  std::size_t reruns = 0;

  /// In the order of the report.
  std::vector<const simulate::Run*> runs_reached(const Change& change, const std::optional<StringSet>& names);

 private:
  void index_names();

  /// With the faults that each has on the GPU.
  std::vector<rules::Judged> runs_;
  /// The runs that ask for each file name, directly or through a link.
  StringMap<std::vector<std::size_t>> askers_;
};

class Trial {
 public:
  Trial(Baseline& baseline, std::shared_ptr<const Change> change);

  /// Nothing if the fault stays.
  std::optional<Attempt> judge(const causes::Cause& cause);

  /// The folders that hold what the run still misses.
  std::vector<std::string> folders_wanted(const simulate::Run& before);

 private:
  struct Rerun {
    std::shared_ptr<const rules::Judged> after;
    /// Why it fails to count, apart from its faults.
    std::optional<Obstacle> objection;
    /// The faults that matter and that the run did not have before.
    std::vector<const rules::Fault*> worse;

    Obstacle obstacle(const rules::Fault& fault) const { return {.fault = {after, &fault}}; }
  };

  Rerun rerun(const simulate::Run& before) const;
  const Rerun& rerun_once(const simulate::Run& before);
  void rerun_all_reached();
  bool may_have_caused(const rules::Fault& later, const rules::Fault& original) const;
  std::optional<Attempt> judge_in(const simulate::Run& before, const causes::Cause& cause);

  Baseline& baseline_;
  std::shared_ptr<const Change> change_;
  simulate::Simulation simulation_;
  std::optional<StringSet> names_;
  std::map<const simulate::Run*, Rerun> reruns_;
  /// The runs that the change affects, once all have been repeated, and those of them that it made worse.
  std::optional<std::vector<const simulate::Run*>> reached_;
  std::vector<std::pair<const simulate::Run*, Obstacle>> harmed_;
};

}  // namespace elfcheck::fixes
