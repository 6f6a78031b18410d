// What ends the parsing of a file or a body. It does not leave Tree.
#pragma once

#include <string_view>

namespace elfcheck::python::syntax {

struct SyntaxError {
  SyntaxError(const char* place, const char* reason) : where(place), cause(reason) {}
  SyntaxError(std::string_view text, const char* reason) : where(text.data()), cause(reason) {}

  /// A place in the source.
  const char* where;
  const char* cause;
};

}  // namespace elfcheck::python::syntax
