// The GPU code of each library, and the GPUs that all of them serve.
#pragma once

#include "check/check.hpp"

namespace elfcheck::commands {

/// Fills in the rows that are files, and adds one for each other file that has any.
void add_gpu_code(const Facts& facts, const Outcome& outcome, Report& report);

}  // namespace elfcheck::commands
