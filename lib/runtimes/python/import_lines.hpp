// Reads the imports of a source off its lines. That also serves for Cython's, which the parser cannot read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::python {

/// Those that are not indented, and so are certain. Each keeps its line number.
std::string import_lines(std::string_view text);

/// The top-level modules that any line imports, however deep it is indented.
std::vector<std::string> modules_named_in(std::string_view text);

}  // namespace elfcheck::python
