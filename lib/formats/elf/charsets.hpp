// Whether a file that calls iconv names a character set for which glibc loads a module.
#pragma once

#include "fs/summary.hpp"

namespace elfcheck::elf {

/// Gives the family of the first such name, such as ISO-8859, and nothing if there is none.
const fs::Summariser& charset_summariser();

}  // namespace elfcheck::elf
