// The libraries that glibc opens itself, on behalf of a function that a file calls.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// No object unless the process has glibc.
loader::ObjectId glibc_of(const Run& run);

/// The unwinder for a thread that exits or is cancelled, and the modules of the name service switch.
std::vector<Step> libc_steps_for(const Run& run, loader::ObjectId user);

}  // namespace elfcheck::simulate
