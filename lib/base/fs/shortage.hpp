// "Too many open files" is a fact about this machine. Taken for one about the target, it would hide a file.
#pragma once

#include <memory>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::fs {

/// The same filesystem, but it throws Shortage where this machine has run out of descriptors or memory.
std::shared_ptr<const FileSystem> throwing_on_shortage(std::shared_ptr<const FileSystem> files);

}  // namespace elfcheck::fs
