#include "python/numpy_use.hpp"

#include <algorithm>

#include "elf/decoder.hpp"
#include "elf/read_only_data.hpp"
#include "elf/reader.hpp"
#include "machine_code/constants.hpp"
#include "machine_code/dlopen_calls.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

// OpenCV's module has 70 MB. Larger ones are frameworks, which ask for NumPy only when they need it.
constexpr std::uint64_t kMaxSearchedForNumpy = std::uint64_t{128} << 20;
// sizeof(PyArray_Descr) in NumPy 1, and sizeof(PyArrayIterObject), which Cython checks next.
constexpr std::uint16_t kOldDtypeSize = 96;
constexpr std::uint16_t kFlatiterSize = 2632;

bool expects_old_dtype(const File& file, const elf::Object& object, std::string_view data) {
  try {
    return contains(data, "size changed, may indicate binary incompatibility") &&
           contains(data, "flatiter") &&
           machine_code::passes_in_turn(file, object, kOldDtypeSize, kFlatiterSize);
  } catch (const elf::Damage&) {
    return false;
  }
}

/// A word for each trait, and then the least release.
std::optional<std::string> numpy_traits(const File& file) {
  if (file.size() > kMaxSearchedForNumpy) {
    return std::nullopt;
  }
  const std::shared_ptr<const elf::Object> object =
      elf::read_in_place(file, [&]() -> IoResult<std::shared_ptr<const File>> {
        return std::shared_ptr<const File>(std::shared_ptr<const File>(), &file);
      });
  const std::optional<std::string> data =
      object->is_readable() && machine_code::imports_function(*object, "PyImport_ImportModule")
          ? elf::read_only_data(file)
          : std::nullopt;
  if (!data || !contains(*data, "numpy")) {
    return std::nullopt;
  }
  std::string words = contains(*data, "cython_runtime") ? "cython " : "";
  if (contains(*data, "numpy._core._multiarray_umath")) {
    words += "two ";
  } else if (expects_old_dtype(file, *object, *data)) {
    words += "dtype ";
  }
  // A module that pybind11 binds may go on after a failed import_array, and fail only when it is used.
  if (contains(*data, "_ARRAY_API is not PyCapsule object") &&
      contains(*data, "multiarray failed to import") && !contains(*data, "__pybind11_internals")) {
    words += "array ";
  }
  // A module imports this to define its universal functions, which it does while it starts.
  if (contains(*data, "_UFUNC_API is not PyCapsule object") && contains(*data, "umath failed to import")) {
    words += "umath ";
  }
  constexpr std::string_view kLeast = "compiled against NumPy C-API version 0x%x (NumPy ";
  if (const std::size_t at = data->find(kLeast); at != std::string::npos) {
    words += Release(std::string_view(*data).substr(at + kLeast.size())).first(2).text();
  }
  return words;
}

}  // namespace

const fs::Summariser& numpy_use_summariser() {
  static const fs::Summariser summariser{"numpy-use", numpy_traits};
  return summariser;
}

NumpyUse read_numpy_use(const File& file) {
  const std::string words = fs::summary_of(file, numpy_use_summariser()).value_or("");
  return {.expects_old_dtype = contains(words, "dtype"),
          .imports_array = contains(words, "array"),
          .imports_umath = contains(words, "umath"),
          .knows_numpy_2 = contains(words, "two"),
          .is_cython = contains(words, "cython"),
          .least = Release(std::string_view(words).substr(words.rfind(' ') + 1))};
}

std::optional<NumpyRefusal> numpy_refusal(const NumpyUse& use, const Release& numpy) {
  if (numpy[0] >= 2 && use.expects_old_dtype) {
    return NumpyRefusal{
        "ValueError",
        "numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88 "
        "from PyObject",
        "1"};
  }
  if (numpy[0] >= 2 && !use.knows_numpy_2 && (use.imports_array || use.imports_umath)) {
    return NumpyRefusal{
        "ImportError",
        use.imports_array ? "numpy.core.multiarray failed to import" : "numpy.core.umath failed to import",
        "1"};
  }
  if (numpy && use.least && use.imports_array && numpy.first(2) < use.least) {
    return NumpyRefusal{"ImportError", "numpy._core.multiarray failed to import",
                        use.least.text() + " or later"};
  }
  return std::nullopt;
}

}  // namespace elfcheck::python
