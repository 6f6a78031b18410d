// Questions about one file's symbols, asked outside any process.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck::facts {

/// Whether a reference with this version, or with none, could bind to the file.
bool defines(const elf::Object& object, const MissingSymbol& symbol);
bool defines_version(const elf::Object& object, std::string_view version);
/// The versions under which the file defines the name; an empty string for none.
std::vector<std::string> versions_defined(const elf::Object& object, std::string_view name);

inline bool uses_new_string_abi(std::string_view symbol) {
  return symbol.find("cxx11") != std::string_view::npos;
}

struct Import {
  MissingSymbol symbol;
  /// The library that its version belongs to; empty for an unversioned one.
  std::string library;
};

/// What the file cannot do without, in relocation order.
std::vector<Import> imports_of(const elf::Object& object);

/// "ns::f[abi:cxx11](int) const" gives "ns::f".
std::string qualified_name(std::string_view demangled);
/// The file's symbols, defined or not, whose qualified name is this one, whatever their parameters.
std::vector<std::string> symbols_named(const elf::Object& object, const std::string& qualified,
                                       bool defined_only);

/// How much of a name tells whose it is: a C++ name's first scope, or a C name's first word.
std::size_t telling_size(std::string_view name);
/// The file's own symbol that starts most like `name`, with the size of what they share.
std::pair<std::size_t, std::string_view> closest_symbol(const elf::Object& file, std::string_view name);

}  // namespace elfcheck::facts
