// The Python strings of a module that Cython 3.2 or later made. Earlier releases store each as a C string.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::python {

struct CythonStrings {
  /// Without separators, and possibly with nonsense at the end.
  std::string joined;
  /// Empty for a small table, whose lengths the compiler has put into instructions.
  std::vector<std::string> each;
  /// The module imports zlib to unpack them.
  bool needs_zlib = false;
};

/// Empty if `data` holds no table, or one packed with bzip2 or zstd, which a build has to ask for.
CythonStrings cython_strings(std::string_view data);

}  // namespace elfcheck::python
