// Which NumPy an extension module was built for, as what NumPy's and Cython's headers left in it tells.
#pragma once

#include <optional>
#include <string>

#include "fs/summary.hpp"
#include "support/release.hpp"

namespace elfcheck::python {

struct NumpyUse {
  /// Cython compares the size of numpy.dtype with that in NumPy 1's headers, before anything else.
  bool expects_old_dtype = false;
  /// It calls import_array while it starts, and does not start if that fails.
  bool imports_array = false;
  /// The same for import_umath.
  bool imports_umath = false;
  /// Its import_array knows where NumPy 2 keeps the interface.
  bool knows_numpy_2 = false;
  bool is_cython = false;
  /// The oldest NumPy that it accepts; empty where it does not say.
  Release least;
};

/// A file that cannot be read has no use that is known.
NumpyUse read_numpy_use(const File& file);

/// How images and snapshots keep it.
const fs::Summariser& numpy_use_summariser();

struct NumpyRefusal {
  std::string exception;
  std::string message;
  /// Such as "1" or "1.25 or later".
  std::string built_for;
};

/// Nothing if the module starts under that release, or if that is not known.
std::optional<NumpyRefusal> numpy_refusal(const NumpyUse& use, const Release& numpy);

}  // namespace elfcheck::python
