// The driver, the toolkits, and each copy of each CUDA library.
#pragma once

#include "check/check.hpp"

namespace elfcheck::commands {

Report inventory(const Facts& gathered);

}  // namespace elfcheck::commands
