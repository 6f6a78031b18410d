// Loads all that an object needs, breadth first.
#pragma once

#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// Returns the closure of `roots` in search order. It goes on past a failure, to report the rest.
std::vector<ObjectId> load_dependencies(State& state, const std::vector<ObjectId>& roots, Step& step);

/// Loads LD_PRELOAD and /etc/ld.so.preload, and returns the new objects.
std::vector<ObjectId> load_preloads(State& state, Step& step);

}  // namespace elfcheck::loader
