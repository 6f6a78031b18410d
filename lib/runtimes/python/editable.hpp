// Editable installs that put an import hook in place, read from the tables that their hooks are given.
#pragma once

#include "python/environment.hpp"

namespace elfcheck::python {

/// Fills `editable_modules`, and drops the lines of `start_up_code` that it has thereby accounted for. Needs
/// the search path and the extension suffixes.
void read_editable_installs(const fs::View& view, Environment& environment);

}  // namespace elfcheck::python
