// Chooses the pairs of packages whose order of import could matter.
#pragma once

#include <deque>
#include <vector>

#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {

/// Adds a plan for both orders of each two frameworks, and of two packages that load different files under
/// one soname or different exclusive runtimes. `faults` are those of each run.
void plan_import_pairs(Analysis& analysis, const std::deque<Run>& runs, const std::vector<Faults>& faults);

}  // namespace elfcheck::diagnose
