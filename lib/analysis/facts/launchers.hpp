// Scripts that start the programs of a folder. They are not followed, so only their presence tells anything.
#pragma once

#include <string>

#include "facts/facts.hpp"

namespace elfcheck::facts {

/// Whether an executable script lies directly in the folder.
bool has_scripts(const Facts& facts, const std::string& folder);

/// Whether a script beside the program sets LD_LIBRARY_PATH. Among the many commands of a `bin`, it must also
/// name the program.
bool has_launcher(const Facts& facts, const std::string& program);

}  // namespace elfcheck::facts
