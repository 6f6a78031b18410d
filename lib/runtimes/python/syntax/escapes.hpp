// The backslash escapes of string and bytes literals.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::python::syntax {

/// `written` is part of the source. \N{...} becomes U+FFFD, for want of Unicode's table of names. Throws
/// SyntaxError.
void append_unescaped(std::string& value, std::string_view written, bool is_bytes);

}  // namespace elfcheck::python::syntax
