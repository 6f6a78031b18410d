// The modules that an extension module imports while it starts, as far as its constants tell.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::python {

/// A larger file is not searched.
inline constexpr std::uint64_t kMaxSearchedExtension = std::uint64_t{24} << 20;

struct EmbeddedImport {
  /// Absolute, or relative with leading dots. It may turn out to name no module.
  std::string name;
  /// The module cannot start without it, if there is such a module.
  bool is_required = false;
};

struct EmbeddedImports {
  /// In the order of import, where that shows.
  std::vector<EmbeddedImport> modules;
  /// Cython or mypyc made it.
  bool is_compiled_python = false;
};

/// `module` is the extension's own dotted name. Nothing if the
/// bytes cannot be read or the file is too large. A module that mypyc compiled gives only its shared library,
/// which cannot tell one module's imports from another's: those are in the source file beside it.
std::optional<EmbeddedImports> embedded_imports(const File& file, const std::string& module);

/// The kind of the excerpt that holds them starts so, and ends with the module's name.
inline constexpr std::string_view kEmbeddedImportsKind = "imports-of-";

/// The same, through an excerpt. Its first line says what made the module, and each other line is an import:
/// `required` or `possible`, a space, and the name.
std::optional<EmbeddedImports> read_embedded_imports(const File& file, const std::string& module);

/// Whether the module is sure to have no such name. That is known only of one that Cython made, which keeps
/// each name that it binds as a string.
bool is_sure_to_lack(const File& extension, std::string_view name);

}  // namespace elfcheck::python
