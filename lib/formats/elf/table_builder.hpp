// The steps that both readers share in making a SymbolTable that is safe to use unchecked.
#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "elf/symbol_table.hpp"

namespace elfcheck::elf {

/// Keeps the first of each set of equal references.
class ReferenceCollector {
 public:
  /// Throws Damage for a symbol index at or past `symbol_limit`.
  explicit ReferenceCollector(std::uint64_t symbol_limit) : symbol_limit_(symbol_limit) {}

  void add(const Reference& reference);
  std::vector<Reference> take() { return std::move(references_); }

 private:
  std::uint64_t symbol_limit_;
  std::vector<Reference> references_;
  /// Nearly every symbol has one kind of reference, which is kept out of the set.
  std::vector<std::uint32_t> first_kind_;
  std::unordered_set<std::uint64_t> further_kinds_;
};

/// How many symbols the hash table and the references reach. The file does not store that number anywhere
/// that the loader looks.
std::size_t count_symbols(const SymbolTable& table);

/// Throws Damage unless every index and offset is in range and every hash chain ends.
void validate(const SymbolTable& table);

}  // namespace elfcheck::elf
