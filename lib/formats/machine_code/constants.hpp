// Finds the instructions that put a small number into a register, without decoding any.
#pragma once

#include "elf/object.hpp"

namespace elfcheck::machine_code {

/// Whether the code puts `first` into a register, and `second` into the same one soon after, as two calls of
/// one function do. False for other machines than x86-64 and AArch64. Throws elf::Damage.
bool passes_in_turn(const File& file, const elf::Object& object, std::uint16_t first, std::uint16_t second);

}  // namespace elfcheck::machine_code
