// Cuts source down to its imports without parsing it, which also works for Cython.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::python {

enum class ImportLines {
  /// Those that are not indented, and so are certain.
  unconditional,
  /// Also those under a condition or in a `try`, but none in a function or class.
  possible,
};

/// Each import keeps its line number, and loses its indentation.
std::string import_lines(std::string_view text, ImportLines wanted);

}  // namespace elfcheck::python
