// Finds the host of a library that lacks names on its own, by loading it into each that is likely.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// The run with `step` made in the host; nothing if there is none. `alone` has not made the step, and
/// `failed` is what it gives there.
std::optional<Run> in_found_host(const Run& alone, const Step& step, const loader::Step& failed);

}  // namespace elfcheck::simulate
