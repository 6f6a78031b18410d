// Says what a logged error means, and looks for the same failure on a target.
#pragma once

#include "check/check.hpp"

namespace elfcheck::commands {

/// `target` may be null.
Report explain(std::string_view log, const Facts* target);

}  // namespace elfcheck::commands
