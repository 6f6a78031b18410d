// Makes the steps that recipes describe.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// The steps of the import itself. Says whether they succeed; if not, the last event is the failure.
bool import_framework(Run& run, const recipes::Framework& framework);

}  // namespace elfcheck::simulate
