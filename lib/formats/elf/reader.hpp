// The two readers. Both fill the same model, and neither throws on a bad file: the Object says what is
// wrong with it.
#pragma once

#include <functional>
#include <memory>

#include "elf/object.hpp"
#include "elfcheck/filesystem.hpp"

namespace elfcheck::elf {

/// Opens the file again when its symbols are wanted, so that no descriptor is held in between.
using Reopen = std::function<IoResult<std::shared_ptr<const File>>()>;

/// Reads only the tables that ld.so reads, through the program headers, with every access checked.
std::shared_ptr<const Object> read_in_place(const File& file, Reopen reopen);

bool lief_is_available();

/// Reads the whole file with LIEF. Throws Failure in a build without it.
std::shared_ptr<const Object> read_with_lief(const File& file, Reopen reopen);

}  // namespace elfcheck::elf
