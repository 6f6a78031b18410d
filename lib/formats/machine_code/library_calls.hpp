// What the C and C++ libraries' functions do to strings.
#pragma once

#include "machine_code/machine.hpp"

namespace elfcheck::machine_code {

/// Carries out a call of an imported function, or forgets what it may change.
void call_library(Machine& machine, std::string_view function);

bool never_returns(std::string_view function);

}  // namespace elfcheck::machine_code
