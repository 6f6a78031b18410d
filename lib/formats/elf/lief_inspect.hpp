// What lies beyond the loader's view of a file, read with LIEF.
#pragma once

#include <string>
#include <vector>

#include "elf/object.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck::elf {

/// Sections, comments, notes and both symbol tables. Throws Damage, also in a build without LIEF.
std::vector<Table> inspect_with_lief(const File& file, const Object& object);

}  // namespace elfcheck::elf
