#include "elf/symbol_table.hpp"

namespace elfcheck::elf {

std::uint32_t gnu_hash(std::string_view name) {
  std::uint32_t hash = 5381;
  for (const char c : name) {
    hash = hash * 33 + static_cast<unsigned char>(c);
  }
  return hash;
}

std::uint32_t sysv_hash(std::string_view name) {
  std::uint32_t hash = 0;
  for (const char c : name) {
    hash = (hash << 4U) + static_cast<unsigned char>(c);
    hash = (hash ^ ((hash >> 24U) & 0xf0U)) & 0x0fffffffU;
  }
  return hash;
}

const Symbol* SymbolTable::definition_of(std::string_view name) const {
  const Symbol* definition = nullptr;
  find(name, gnu_hash(name), [&](std::uint32_t index) {
    definition = symbols[index].is_defined() ? &symbols[index] : nullptr;
    return definition != nullptr;
  });
  return definition;
}

}  // namespace elfcheck::elf
