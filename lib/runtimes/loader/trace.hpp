// The loader's trace mode, which is what ldd prints.
#pragma once

#include <string>

#include "elfcheck/options.hpp"
#include "loader/process.hpp"

namespace elfcheck::loader {

struct Listing {
  /// In ldd's format, with zeros for addresses.
  std::string text;
  /// Every library, version and, if asked for, symbol was found.
  bool complete = true;
  /// False for a file that ldd calls "not a dynamic executable".
  bool dynamic = true;
};

/// Throws Failure if the path does not lead to an ELF file.
Listing trace_loaded_objects(const System& system, const std::string& path, const Settings& given,
                             const LddMode& mode);

}  // namespace elfcheck::loader
