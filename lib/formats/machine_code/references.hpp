// Finds the instructions that name an address, without decoding any.
#pragma once

#include "machine_code/program.hpp"

namespace elfcheck::machine_code {

/// A place within each instruction that may call, jump to or load from one of the targets, in order. Data can
/// look like one too. With `only_stubs`, just where linkers put the PLT.
std::vector<Address> find_references(Program& program, const std::vector<Address>& targets, bool only_stubs);

}  // namespace elfcheck::machine_code
