// A check that accepts the findings of an earlier JSON report.
#pragma once

#include "facts/facts.hpp"

namespace elfcheck::commands {

/// A plain check if the options name no baseline. Throws Failure if that is no report.
Report check_against_baseline(const Facts& facts);

}  // namespace elfcheck::commands
