// Accounts, in Python, of the library modules that loading code relies on. They lie in
// lib/runtimes/python/models, and reach the target through the natives of the module `_target`.
#pragma once

#include "python/modules.hpp"

namespace elfcheck::python {

/// Null if the module has none.
const Source* model_of(std::string_view module);

}  // namespace elfcheck::python
