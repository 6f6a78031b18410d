// Which statements of a file have a bearing on what it imports and loads, as far as names can tell.
#pragma once

#include "python/cut/statements.hpp"

namespace elfcheck::python::cut {

/// Flags the `chosen` statements, and those outside functions that import or load. With each comes what it
/// needs: the blocks around it, and whatever binds a name that it mentions. A function that is flagged brings
/// those of its own statements that import or load.
std::vector<bool> slice_of(const std::vector<Statement>& statements, const std::vector<std::size_t>& chosen);

}  // namespace elfcheck::python::cut
