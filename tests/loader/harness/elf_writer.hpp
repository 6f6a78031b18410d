// Writes a tiny loadable ELF file straight from its description, thousands of times faster than a compiler
// and linker would, and with combinations that no linker would agree to.
#pragma once

#include <string>
#include <string_view>

#include "loader/harness/description.hpp"

namespace elfcheck::test {

/// A program starts by calling `probe_start`, if it has a use of that name. Only x86-64 and AArch64 get code.
std::string write_elf(const ElfText& text, const loader::Machine& machine, std::string_view interpreter = {});

const loader::Machine& machine_numbered(unsigned number);

}  // namespace elfcheck::test
