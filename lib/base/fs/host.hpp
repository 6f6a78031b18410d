// A folder of this machine as a filesystem.
#pragma once

#include <memory>
#include <string>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::fs {

/// The files beneath `root`, which becomes `/`. The default is the whole host.
std::shared_ptr<const FileSystem> host_filesystem(std::string root = "/");

/// The process's working directory. Throws Failure if it has none.
std::string host_working_directory();

}  // namespace elfcheck::fs
