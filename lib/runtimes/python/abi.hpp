// Which build of Python an environment has, and so which extension modules it takes.
#pragma once

#include <string>
#include <string_view>

#include "python/environment.hpp"

namespace elfcheck::python {

/// "python3.11" gives 3.11, and "python3" nothing.
Release release_in_name(std::string_view path);
/// "python3.13t" gives "t".
std::string abi_flags_in_name(std::string_view path);
/// The one release of Python that the suffixes are for; unknown if they name none or several.
Release release_in_suffixes(const std::vector<std::string>& suffixes);

/// Sets the machine, the C library, the ABI flags and the extension suffixes. Needs the interpreter, the
/// standard library and the site folders.
void identify_abi(const fs::View& view, Environment& environment);

}  // namespace elfcheck::python
