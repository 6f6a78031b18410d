// The files that a run uses and the loader does not load.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::causes {

/// Only those that are there.
std::vector<UsedPath> paths_used_by(const Facts& facts, const simulate::Run& run);

}  // namespace elfcheck::causes
