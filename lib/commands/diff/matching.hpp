// Sets the findings of a report against earlier ones.
#pragma once

#include "elfcheck/report.hpp"

namespace elfcheck::commands {

/// Gives each finding its status, and appends the earlier ones that are gone, unless a gap may hide them.
/// Each earlier one accounts for one later one at most.
void compare_findings(Report earlier_report, Report& report);

}  // namespace elfcheck::commands
