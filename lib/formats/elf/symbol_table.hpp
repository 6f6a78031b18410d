// The dynamic symbols of one file, the hash table that finds them, and the relocations that ask for them.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace elfcheck::elf {

/// Laid out as Elf64_Sym, so that the common case is read straight from the file.
struct Symbol {
  std::uint32_t name_offset = 0;
  std::uint8_t info = 0;
  std::uint8_t other = 0;
  std::uint16_t section = 0;
  std::uint64_t value = 0;
  std::uint64_t size = 0;

  unsigned binding() const { return info >> 4U; }
  unsigned type() const { return info & 0xfU; }
  unsigned visibility() const { return other & 3U; }
  bool is_defined() const { return section != 0; }
};

/// A relocation, less its place and addend.
struct Reference {
  /// Zero for one that names no symbol, as for the file's own thread-local data.
  std::uint32_t symbol = 0;
  /// The machine's own number, such as R_X86_64_JUMP_SLOT.
  std::uint32_t type = 0;
  /// It lies in DT_JMPREL, the only table that can be bound lazily.
  bool in_plt = false;

  bool operator==(const Reference&) const = default;
};

struct GnuHashTable {
  std::uint32_t first_symbol = 0;
  std::uint32_t bloom_shift = 0;
  /// log2 of the bits in a filter word: 5 or 6, after the file's class.
  std::uint32_t word_shift = 6;
  /// Its size is a power of two, and not zero.
  std::vector<std::uint64_t> bloom;
  std::vector<std::uint32_t> buckets;
  /// One for each symbol from first_symbol on.
  std::vector<std::uint32_t> chain;

  bool operator==(const GnuHashTable&) const = default;
};

struct SysvHashTable {
  std::vector<std::uint32_t> buckets;
  /// Free of loops: the readers refuse a file whose chains have one.
  std::vector<std::uint32_t> chain;

  bool operator==(const SysvHashTable&) const = default;
};

std::uint32_t gnu_hash(std::string_view name);
std::uint32_t sysv_hash(std::string_view name);

/// The readers check every index and offset in here, so users need not.
struct SymbolTable {
  static constexpr std::uint16_t kHiddenVersion = 0x8000;

  /// Owns what `symbols` and `strings` point to.
  std::shared_ptr<const void> storage;
  std::span<const Symbol> symbols;
  /// Ends with a NUL.
  std::string_view strings;
  /// DT_VERSYM: one for each symbol, or empty.
  std::vector<std::uint16_t> versions;
  /// At most one of the two has buckets; the loader prefers GNU's.
  GnuHashTable gnu;
  SysvHashTable sysv;
  /// REL, RELA and then JMPREL, each in table order, without repeats and without the relative
  /// relocations that DT_RELCOUNT and DT_RELACOUNT announce.
  std::vector<Reference> references;

  const char* name_of(std::uint32_t index) const { return strings.data() + symbols[index].name_offset; }

  /// Calls `accept(index)` for each symbol called `name` that the hash table reaches, defined or not, in
  /// the loader's order, until it returns true. `hash` is gnu_hash(name).
  template <typename Accept>
  bool find(std::string_view name, std::uint32_t hash, Accept&& accept) const {
    return gnu.buckets.empty() ? find_in_sysv(name, accept) : find_in_gnu(name, hash, accept);
  }

  /// False if GNU's filter shows that no symbol has this hash. That is far quicker than a search.
  bool may_have(std::uint32_t hash) const {
    if (gnu.buckets.empty()) {
      return true;
    }
    const std::uint32_t bit_mask = (1U << gnu.word_shift) - 1;
    const std::uint64_t word = gnu.bloom[(hash >> gnu.word_shift) & (gnu.bloom.size() - 1)];
    return ((word >> (hash & bit_mask)) & (word >> ((hash >> (gnu.bloom_shift & 31U)) & bit_mask)) & 1U) != 0;
  }

  /// The first symbol of that name that is defined here, whatever its version; null if there is none.
  const Symbol* definition_of(std::string_view name) const;

  bool is_named(std::uint32_t index, std::string_view name) const {
    const std::size_t offset = symbols[index].name_offset;
    return offset + name.size() < strings.size() && strings[offset + name.size()] == '\0' &&
           std::string_view(strings.data() + offset, name.size()) == name;
  }

 private:
  template <typename Accept>
  bool find_in_gnu(std::string_view name, std::uint32_t hash, Accept& accept) const {
    if (!may_have(hash)) {
      return false;
    }
    const std::uint32_t first = gnu.buckets[hash % static_cast<std::uint32_t>(gnu.buckets.size())];
    for (std::uint32_t index = first; index != 0; ++index) {
      const std::uint32_t link = gnu.chain[index - gnu.first_symbol];
      if (((link ^ hash) >> 1U) == 0 && is_named(index, name) && accept(index)) {
        return true;
      }
      if ((link & 1U) != 0) {
        break;
      }
    }
    return false;
  }

  template <typename Accept>
  bool find_in_sysv(std::string_view name, Accept& accept) const {
    if (sysv.buckets.empty()) {
      return false;
    }
    for (std::uint32_t index = sysv.buckets[sysv_hash(name) % sysv.buckets.size()]; index != 0;
         index = sysv.chain[index]) {
      if (is_named(index, name) && accept(index)) {
        return true;
      }
    }
    return false;
  }
};

}  // namespace elfcheck::elf
