// The CUDA runtime that nvcc links into a program or library by default.
#pragma once

#include "elf/object.hpp"
#include "fs/summary.hpp"

namespace elfcheck::cuda {

/// The runtime calls functions that few other files call together, so most files need not be read.
bool may_hold_runtime(const elf::Object& object);

/// Gives its release, such as 12.1; an empty text for a file without one; and nothing if the code cannot be
/// read.
const fs::Summariser& static_runtime_summariser();

}  // namespace elfcheck::cuda
