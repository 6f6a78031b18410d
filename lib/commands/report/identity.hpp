// What makes a finding the same one in another report.
#pragma once

#include <string>
#include <string_view>

#include "elfcheck/report.hpp"

namespace elfcheck::report {

/// "python3.11/cuda-12.2/libz-a1b2c3d4.so.1" gives "python#/cuda-#/libz-#.so.#". "app2" stays as it is.
std::string without_versions(std::string_view path);

/// All of a finding's identity but its file and its symbols.
std::string kind_of(const Finding& finding);

}  // namespace elfcheck::report
