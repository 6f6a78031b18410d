// Cuts Cython's source, which the parser cannot read, down to its imports.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::python {

/// Those that are not indented, and so are certain. Each keeps its line number.
std::string import_lines(std::string_view text);

}  // namespace elfcheck::python
