// What lies beyond the loader's view of a file, read with LIEF.
#pragma once

#include <string>
#include <vector>

#include "elf/object.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck::elf {

/// Sections, comments, notes and both symbol tables. Throws Damage, or Failure in a build without LIEF.
std::vector<Table> inspect_with_lief(const File& file, const Object& object);

/// Whether the static symbol table has a definition that the dynamic one lacks. False where that cannot be
/// told: without LIEF, or for a file that is stripped, very large or not there in full.
bool has_private_definition(const File& file, const Object& object, const std::string& symbol);

}  // namespace elfcheck::elf
