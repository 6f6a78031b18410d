// The stages of a check, and the halfway results that the other commands start from.
#pragma once

#include "causes/causes.hpp"
#include "simulate/plan.hpp"

namespace elfcheck::commands {

/// Every scenario, run on the target as it is.
struct Outcome {
  /// With the folders near each failure in the catalog.
  Facts facts;
  std::vector<rules::Judged> runs;
  std::vector<std::string> assumptions;
  std::vector<rules::PlacedGap> gaps;
};

Outcome run_scenarios(const Facts& facts, simulate::Plans plans);

/// Gives the report the outcome's assumptions and gaps.
void state_extent(const Outcome& outcome, Report& report);

/// The scenarios, and the causes as findings, with fixes if the options ask for them.
Report report_of(const Outcome& outcome, const causes::Causes& causes);

/// Every scenario of the target. Throws Failure if there is nothing to check.
Outcome run_all(const Facts& facts);

causes::Causes causes_of(const Outcome& outcome);

Report check(const Facts& facts);

}  // namespace elfcheck::commands
