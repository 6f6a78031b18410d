// Words for where the analysis gave up, and for what a finding had to guess.
#pragma once

#include "rules/fault.hpp"

namespace elfcheck::report {

/// A sentence without its full stop.
std::string describe_gap(const gaps::Gap& gap);
Gap gap_of(const rules::PlacedGap& placed);
/// A sentence for each guess or gap that has lowered a finding.
std::vector<std::string> describe_doubts(const rules::Evidence& evidence);

}  // namespace elfcheck::report
