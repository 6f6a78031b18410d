// The part of an ELF file that holds its constants.
#pragma once

#include <optional>
#include <string>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::elf {

/// The .rodata section or, in a file without sections, the segments that are not writable. Nothing if the
/// bytes cannot be read.
std::optional<std::string> read_only_data(const File& file);

}  // namespace elfcheck::elf
