// The one table of what a check can find, and a constant for each value of Finding::code, such as
// elfcheck::finding_codes::undefined_symbol. Later releases may add codes.
#pragma once

#include <string_view>

// Enumerator, public name, the severity unless a rule knows better, and meaning. A name never changes.
// clang-format off
#define ELFCHECK_CODES(X) \
  X(library_not_found, "library-not-found", error, "No search finds a library that is asked for") \
  X(undefined_symbol, "undefined-symbol", error, "Nothing in scope defines a symbol") \
  X(version_not_found, "version-not-found", error, "The loaded copy of a library lacks a symbol version") \
  X(bad_library, "bad-library", error, "The search ends at a file that the loader refuses") \
  X(damaged_file, "damaged-file", error, "The tables of a file cannot be read") \
  X(interpreter_not_found, "interpreter-not-found", error, "The loader of a program is missing") \
  X(static_tls, "static-tls", error, "Too little static thread-local storage is left") \
  X(executable_stack, "executable-stack", error, "A library wants an executable stack") \
  X(isa_level, "isa-level", error, "A file needs a newer CPU") \
  X(loader_assertion, "loader-assertion", error, "The loader aborts") \
  X(load_refused, "load-refused", error, "The system denies the loader memory or a mapping") \
  X(bad_module, "bad-module", error, "Python refuses an extension module that has loaded") \
  X(preload_ignored, "preload-ignored", warning, "A preload fails") \
  X(no_version_information, "no-version-information", warning, "The loaded copy has no symbol versions") \
  X(loader_warning, "loader-warning", warning, "The loader prints a line and goes on") \
  X(incompatible_copies, "incompatible-copies", warning, "Libraries of two folders cannot bind") \
  X(broken_link, "broken-link", warning, "The link that bears a soname is lost or flattened") \
  X(declared_library_missing, "declared-library-missing", warning, "A declared library is missing") \
  X(static_program, "static-program", note, "A program loads nothing") \
  X(not_analysed, "not-analysed", note, "Part of the target could not be checked") \
  X(import_order, "import-order", warning, "Two packages fail in one order of import") \
  X(module_not_found, "module-not-found", error, "Python does not find a module that is needed") \
  X(optional_module, "optional-module", note, "A module that no import needs cannot load") \
  X(other_python, "other-python", warning, "A package is built for another Python") \
  X(path_conflict, "path-conflict", warning, "Two distributions install one file") \
  X(files_missing, "files-missing", warning, "Files that a package installed are gone") \
  X(duplicate_soname, "duplicate-soname", warning, "One process loads two files with one soname") \
  X(outside_library, "outside-library", note, "An environment takes a CUDA library from outside itself") \
  X(duplicate_runtime, "duplicate-runtime", warning, "One process loads two runtimes of a kind") \
  X(damaged_metadata, "damaged-metadata", note, "An environment's metadata cannot be used") \
  X(release_mismatch, "release-mismatch", error, "A framework refuses a library's release") \
  X(mixed_releases, "mixed-releases", warning, "A library's parts are of two releases") \
  X(wrong_cuda_major, "wrong-cuda-major", warning, "A library is for another CUDA major version") \
  X(driver_too_old, "driver-too-old", error, "The driver cannot run this CUDA") \
  X(driver_older_than_toolkit, "driver-older-than-toolkit", note, "The driver lacks newer features") \
  X(stub_driver, "stub-driver", warning, "The toolkit's stub hides the driver") \
  X(stale_link, "stale-link", warning, "A link leads to an older release than the one beside it") \
  X(header_mismatch, "header-mismatch", warning, "A header and its library differ in release") \
  X(unreadable_library, "unreadable-library", warning, "Other users may not read a library") \
  X(stale_cache, "stale-cache", warning, "ldconfig has not been run since a library came") \
  X(entry_point, "entry-point", error, "A container's command cannot be started") \
  X(driver_requirement, "driver-requirement", error, "The GPU runtime refuses the driver") \
  X(compat_driver, "compat-driver", note, "An image brings a forward-compatibility driver") \
  X(own_driver, "own-driver", warning, "An image's own driver library wins over the mounted one") \
  X(no_kernel_image, "no-kernel-image", error, "A library has no code that the GPU can run") \
  X(ptx_only, "ptx-only", note, "A library runs on the GPU only by compiling PTX") \
  X(cpu_fallback, "cpu-fallback", error, "A framework would run without the GPU") \
  X(empty_driver_file, "empty-driver-file", warning, "An image holds empty driver files") \
  X(driver_not_mounted, "driver-not-mounted", warning, "The GPU runtime will not mount a library") \
  X(name_not_found, "name-not-found", error, "A module lacks a name that another package imports") \
  X(parameter_not_found, "parameter-not-found", error, "A function lacks a parameter that another package passes") \
  X(version_refused, "version-refused", error, "A package refuses the release of another") \
  X(numpy_mismatch, "numpy-mismatch", error, "An extension module was built for another NumPy") \
  X(captured_symbols, "captured-symbols", warning, "A library's references bind to an unrelated file") \
  X(broken_pin, "broken-pin", warning, "A library links against a release that its package's pin excludes") \
  X(unmet_requirements, "unmet-requirements", note, "Installed packages do not meet each other's requirements") \
  X(other_node, "other-node", error, "An addon was built for another NODE_MODULE_VERSION") \
  X(gconv_missing, "gconv-missing", warning, "iconv lacks the C library's conversion modules") \
  X(foreign_plug_in, "foreign-plug-in", warning, "A variable leads a library to a plug-in for another copy of it") \
  X(gpu_dropped, "gpu-dropped", error, "The driver or a library no longer supports the GPU") \
  X(first_use, "first-use", error, "A package lacks what it needs at its first use of the GPU")
// clang-format on

namespace elfcheck::finding_codes {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is the name being declared.
#define ELFCHECK_CONSTANT(constant, name, ...) inline constexpr std::string_view constant = name;
ELFCHECK_CODES(ELFCHECK_CONSTANT)
#undef ELFCHECK_CONSTANT

}  // namespace elfcheck::finding_codes
