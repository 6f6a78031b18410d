#include "facts/symbols.hpp"

#include <elf.h>

#include <algorithm>

#include "elf/demangle.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::facts {
namespace {

// Demangling is slow, and a common identifier can be in most of a library's names.
constexpr std::size_t kMaxDemangled = 2000;

std::string version_of(const elf::Object& object, std::uint32_t index, const std::string** file = nullptr) {
  const elf::SymbolTable& table = object.symbols().table;
  const elf::Version* version =
      table.versions.empty() ? nullptr : object.version_at(table.versions[index], file);
  return version == nullptr ? std::string() : version->name;
}

/// The identifiers of a qualified name as a mangled name spells them, each after its length.
std::vector<std::string> mangled_pieces(std::string_view qualified) {
  std::vector<std::string> pieces;
  qualified = qualified.substr(0, qualified.find('<'));
  for (std::string_view piece : split(qualified.substr(qualified.rfind(' ') + 1), ":~")) {
    if (!piece.empty() && piece != "std" && !piece.starts_with("operator")) {
      pieces.push_back(std::to_string(piece.size()) + std::string(piece));
    }
  }
  return pieces;
}

}  // namespace

std::vector<std::string> versions_defined(const elf::Object& object, std::string_view name) {
  const elf::SymbolTable& table = object.symbols().table;
  std::vector<std::string> versions;
  table.find(name, elf::gnu_hash(name), [&](std::uint32_t index) {
    if (table.symbols[index].is_defined() && table.symbols[index].binding() != STB_LOCAL) {
      versions.push_back(version_of(object, index));
    }
    return false;
  });
  return versions;
}

bool defines(const elf::Object& object, const MissingSymbol& symbol) {
  return std::ranges::any_of(versions_defined(object, symbol.name), [&](const std::string& version) {
    return symbol.version.empty() || version.empty() || version == symbol.version;
  });
}

bool defines_version(const elf::Object& object, std::string_view version) {
  return std::ranges::count(object.version_definitions, version, &elf::Version::name) != 0;
}

std::vector<Import> imports_of(const elf::Object& object) {
  const elf::SymbolTable& table = object.symbols().table;
  std::vector<Import> imports;
  std::vector<bool> seen(table.symbols.size());
  for (const elf::Reference& reference : table.references) {
    if (reference.symbol == 0 || seen[reference.symbol]) {
      continue;
    }
    seen[reference.symbol] = true;
    if (const elf::Symbol& symbol = table.symbols[reference.symbol];
        !symbol.is_defined() && symbol.binding() == STB_GLOBAL) {
      const std::string* library = nullptr;
      std::string version = version_of(object, reference.symbol, &library);
      imports.push_back({{.name = table.name_of(reference.symbol), .version = std::move(version)},
                         library == nullptr ? std::string() : *library});
    }
  }
  return imports;
}

std::string qualified_name(std::string_view demangled) {
  int depth = 0;
  std::size_t end = 0;
  for (; end < demangled.size() && (demangled[end] != '(' || depth > 0); ++end) {
    depth += demangled[end] == '<' ? 1 : demangled[end] == '>' ? -1 : 0;
  }
  return replace_all(demangled.substr(0, end), "[abi:cxx11]", "");
}

std::vector<std::string> symbols_named(const elf::Object& object, const std::string& qualified,
                                       bool defined_only) {
  const elf::SymbolTable& table = object.symbols().table;
  const std::vector<std::string> pieces = mangled_pieces(qualified);
  std::vector<std::string> names;
  std::size_t demangled = 0;
  for (std::uint32_t index = 1; index < table.symbols.size() && demangled < kMaxDemangled; ++index) {
    const std::string_view name = table.name_of(index);
    if (defined_only && !table.symbols[index].is_defined()) {
      continue;
    }
    if (name == qualified) {
      add_once(names, std::string(name));
    } else if (!pieces.empty() && name.starts_with("_Z") &&
               std::all_of(pieces.rbegin(), pieces.rend(),
                           [&](const std::string& piece) { return contains(name, piece); })) {
      ++demangled;
      // A function template is demangled with its return type in front.
      const std::string found = qualified_name(elf::demangle(std::string(name)));
      if (found == qualified || (found.ends_with(" " + qualified) && qualified.ends_with('>'))) {
        add_once(names, std::string(name));
      }
    }
  }
  return names;
}

std::size_t telling_size(std::string_view name) {
  constexpr std::size_t kLeastWord = 3;
  if (name.starts_with("_Z")) {
    const std::size_t digits = std::min(name.find_first_of("0123456789"), name.size());
    const Release length(name.substr(digits));
    return digits + length.text().size() + length[0];
  }
  const std::size_t start = std::min(name.find_first_not_of('_'), name.size());
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  std::size_t end = std::min(start + kLeastWord, name.size());
  for (; end < name.size() && name[end] != '_' && is_lower(name[end]) == is_lower(name[end - 1]); ++end) {
  }
  return std::max(end + (end < name.size() && name[end] == '_' ? 1 : 0), start + kLeastWord);
}

std::pair<std::size_t, std::string_view> closest_symbol(const elf::Object& file, std::string_view name) {
  std::pair<std::size_t, std::string_view> best;
  const elf::SymbolTable& table = file.symbols().table;
  for (std::uint32_t i = 0; i < table.symbols.size(); ++i) {
    if (table.symbols[i].is_defined() && table.symbols[i].binding() == STB_GLOBAL) {
      const char* other = table.name_of(i);
      std::size_t shared = 0;
      for (; shared < name.size() && other[shared] == name[shared]; ++shared) {
      }
      best = shared > best.first ? std::pair(shared, std::string_view(other)) : best;
    }
  }
  return best;
}

}  // namespace elfcheck::facts
