// The top-level packages of an environment, and the shared objects in each.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elf/store.hpp"
#include "python/environment.hpp"
#include "support/control.hpp"

namespace elfcheck::python {

struct Extension {
  /// Such as "numpy.linalg._umath_linalg".
  std::string module;
  std::string path;
  /// Python can import it. Otherwise it is a library that the package's own code may open.
  bool importable = true;
};

struct Package {
  std::string name;
  /// Several for a namespace package, and a file for a module that stands alone.
  std::vector<std::string> paths;
  std::vector<Extension> extensions;
  /// Modules whose file name is for another system, processor, C library or Python, so that this one will
  /// not see them, and that it has in no other form.
  std::vector<std::string> foreign_modules;

  bool holds(std::string_view path) const;
};

struct Packages {
  /// By name. Only the copy that comes first on sys.path.
  std::vector<Package> importable;
  /// Every file with a library's name beneath the site folders.
  std::vector<std::string> libraries;
  std::vector<installed::Defect> unreadable;

  const Package* find(std::string_view name) const;
};

/// In a source tree only packages are searched, and folders that match `library_folders`.
Packages find_packages(const fs::View& view, const elf::Store& store, const Environment& environment,
                       const std::vector<std::string>& library_folders, const Control& control);

/// Python also allows letters beyond ASCII, which are not told from other such characters here.
bool is_identifier(std::string_view name);

/// The module that this Python imports from a file of this name; empty if it would not.
std::string_view extension_module_name(std::string_view file_name, const Environment& environment);
/// The same, by the release alone.
std::string_view extension_module_name(std::string_view file_name, const Release& python);

}  // namespace elfcheck::python
