// Finds the host of a library that lacks names on its own, by loading it into each that is likely.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

struct FoundHost {
  /// With the step made in the host; nothing if there is none.
  std::optional<Run> run;
  /// Set if there is none, and a limit left some files untried.
  std::optional<gaps::Gap> gap;
};

/// `alone` has not made the step, and `failed` is what it gives there.
FoundHost find_host(const Run& alone, const Step& step, const loader::Step& failed);

}  // namespace elfcheck::simulate
