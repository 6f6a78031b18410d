// Docstrings and lines of comment do nothing when a module runs, and are a third of real source.
#pragma once

#include <string>

namespace elfcheck::python::syntax {

/// Decodes a source file, and empties its docstrings and its lines of comment. Each statement stays on its
/// line. From a syntax error on, the text stays as it is.
std::string without_prose(const std::string& bytes);

}  // namespace elfcheck::python::syntax
