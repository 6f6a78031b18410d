// `why` for a Python module, or a name in one.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::commands {

/// The imports of it that fail in the runs. Without any, the file that gives the module, if one does.
std::vector<Lookup> look_up_python_name(const std::string& dotted, const Facts& facts,
                                        const std::vector<const simulate::Run*>& runs);

}  // namespace elfcheck::commands
