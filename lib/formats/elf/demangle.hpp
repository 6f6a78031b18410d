// C++ names as people write them.
#pragma once

#include <string>

namespace elfcheck::elf {

/// Empty unless `symbol` is a mangled C++ name of a size that is safe to expand.
std::string demangle(const std::string& symbol);

}  // namespace elfcheck::elf
