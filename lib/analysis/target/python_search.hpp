// Finds Python environments by reading files: the one that a shell would start, or all of a system.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "support/control.hpp"
#include "target/variables.hpp"

namespace elfcheck::target {

/// The prefix or interpreter that `python` stands for under these variables. Throws Failure if that is a
/// wrapper script of an unknown kind.
std::optional<std::string> active_python(const fs::View& view, const Variables& variables);

/// Every venv as its prefix and every other interpreter once, down to `max_depth` folders from `/`.
std::vector<std::string> installed_pythons(const fs::View& view, int max_depth, const Control& control);

}  // namespace elfcheck::target
