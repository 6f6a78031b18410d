// ctypes.util.find_library as the target's Python has it, which does not search as dlopen does.
#pragma once

#include <string>

#include "facts/facts.hpp"

namespace elfcheck::simulate {

/// What it returns; empty for None. `variables` are os.environ at the time of the call. Throws Unrecorded
/// where a snapshot cannot tell, since None would be a guess that makes a false error.
std::string find_library(const Facts& facts, const Python& python, const Variables& variables,
                         const std::string& name);

}  // namespace elfcheck::simulate
