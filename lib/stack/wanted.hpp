// What the analysis reads of a target beyond the loader's tables, for readers of streams that must decide
// what to keep before it has begun.
#pragma once

#include <cstdint>
#include <string_view>

namespace elfcheck::stack {

/// Package metadata, configuration, version headers, and small files that may be flattened links.
bool is_read_whole(std::string_view path, std::uint64_t size);

/// Python source, which is read only to learn whether a package imports a module that fails to load, and
/// for the recipes' version files, which is_read_whole covers. Without it such a failure is a warning.
bool is_python_source(std::string_view path);

/// The first kVersionSymbolBytes bytes at such a dynamic symbol are read, from a library whose file name
/// passes may_have_version_symbols.
bool is_version_symbol(std::string_view name);
bool may_have_version_symbols(std::string_view path);
inline constexpr std::size_t kVersionSymbolBytes = 16;

}  // namespace elfcheck::stack
