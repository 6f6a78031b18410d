// The second half of the in-place reader: symbols, hash tables and relocations.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "elf/decoder.hpp"

namespace elfcheck::elf {

/// The dynamic section as stored.
struct DynamicTags {
  struct Entry {
    std::int64_t tag = 0;
    std::uint64_t value = 0;
  };
  std::vector<Entry> entries;

  /// The loader keeps the last of repeated tags.
  std::optional<std::uint64_t> find(std::int64_t tag) const;
};

/// Throws Damage.
SymbolTable read_symbol_table(Decoder& decoder, const DynamicTags& tags);

}  // namespace elfcheck::elf
