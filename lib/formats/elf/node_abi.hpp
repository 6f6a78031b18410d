// The NODE_MODULE_VERSION of Node, or of an addon that uses V8's interface and not Node-API.
#pragma once

#include "elf/object.hpp"
#include "fs/summary.hpp"

namespace elfcheck::elf {

/// Whether the file is Node or such an addon, going by its symbols.
bool registers_node_modules(const Object& object);

/// Gives the number, or nothing if it cannot be read.
const fs::Summariser& node_abi_summariser();

}  // namespace elfcheck::elf
