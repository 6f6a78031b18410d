// The files that a file could not have been loaded without.
#pragma once

#include <cstddef>
#include <vector>

#include "elfcheck/report.hpp"

namespace elfcheck::graph {

/// For each file, the nearest one that lies on every path to it. That is the program, 0, if no other does.
std::vector<std::size_t> immediate_dominators(const Scenario& scenario);

}  // namespace elfcheck::graph
