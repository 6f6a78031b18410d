// Tells what a path is from its first bytes or from the names inside it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elfcheck/options.hpp"
#include "fs/view.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// Such as "python", "python3" or "python3.13t".
bool is_python_name(std::string_view name);

/// Whether it is a readable `.py` file.
bool is_python_script(const fs::View& view, const std::string& path);

/// Whether the view's `/` is laid out as a Linux system.
bool is_root_filesystem(const fs::View& view);

/// The targets for a file or folder of the view. Throws Failure if it is missing or of no known kind.
std::vector<Target> detect_targets(const fs::View& view, const std::string& path, const Options& options);

}  // namespace elfcheck::target
