// The modules in a zip file on Python's path, as zipimport finds them.
#pragma once

#include <memory>

#include "fs/memory.hpp"

namespace elfcheck::python {

/// Its source files, and an empty file for each of bytecode. Null if it is damaged, too large, or not held
/// whole, as in a snapshot.
std::unique_ptr<const fs::MemoryFileSystem> read_zipped_modules(const File& zip);

}  // namespace elfcheck::python
