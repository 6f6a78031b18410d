// For one library or symbol: who asks, what was tried, which copy won and which lost.
#pragma once

#include "check/check.hpp"

namespace elfcheck::commands {

Report why(const std::string& name, const Facts& facts);

}  // namespace elfcheck::commands
