// Every plan of an analysis, run in the world as it is.
#pragma once

#include <deque>
#include <vector>

#include "diagnose/fault.hpp"
#include "diagnose/simulation.hpp"

namespace elfcheck::diagnose {

struct Outcome {
  /// Adds the plans for pairs of imports, which depend on what the others load.
  explicit Outcome(Analysis& analysis);

  Simulation simulation;
  /// One of each for each plan.
  std::deque<Run> runs;
  std::vector<Faults> faults_by_run;
};

/// Each fault once, the most severe first, with its causes.
Faults explained_faults(const Analysis& analysis, const Outcome& outcome);

/// Tries changes for each error and warning, and adds those that work. Returns what it had to leave undone.
std::vector<std::string> add_fixes(const Analysis& analysis, const Outcome& outcome, Faults& faults);

/// The assumptions and scenarios.
Report report_of(const Analysis& analysis, const Outcome& outcome);

}  // namespace elfcheck::diagnose
