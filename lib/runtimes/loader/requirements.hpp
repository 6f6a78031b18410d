// What glibc checks between loading and relocation: symbol versions, DT_RELR and the processor's level.
#pragma once

#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// Each takes the step's new objects, in the order in which the loader looks at them.
void check_versions(const State& state, const std::vector<ObjectId>& objects, Step& step);
void check_cpu_level(State& state, const std::vector<ObjectId>& objects, Step& step);

}  // namespace elfcheck::loader
