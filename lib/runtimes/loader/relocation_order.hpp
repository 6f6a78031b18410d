// The order in which a step relocates its objects, which decides the error that the loader reports.
#pragma once

#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// The members of `closure` that are not relocated yet.
std::vector<ObjectId> relocation_order(const State& state, ObjectId root,
                                       const std::vector<ObjectId>& closure);

}  // namespace elfcheck::loader
