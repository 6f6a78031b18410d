#include "elf/table_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "elf/decoder.hpp"

namespace elfcheck::elf {
namespace {

// Linkers make chains of a few dozen at most. Longer ones would make binding take quadratic time.
constexpr std::size_t kMaxChainLength = 8192;

[[noreturn]] void refuse_long_chain(std::string_view table) {
  throw Damage(table, fmt::format("a chain is longer than the limit of {}", kMaxChainLength));
}

void validate_gnu(const GnuHashTable& hash) {
  if (!std::has_single_bit(hash.bloom.size())) {
    throw Damage("DT_GNU_HASH", "the size of its filter is not a power of two");
  }
  for (const std::uint32_t first : hash.buckets) {
    if (first != 0 && (first < hash.first_symbol || first - hash.first_symbol >= hash.chain.size())) {
      throw Damage("DT_GNU_HASH", fmt::format("a bucket starts at symbol {}, outside the chains", first));
    }
  }
  std::size_t length = 0;
  for (const std::uint32_t link : hash.chain) {
    length = (link & 1U) != 0 ? 0 : length + 1;
    if (length > kMaxChainLength) {
      refuse_long_chain("DT_GNU_HASH");
    }
  }
  if (length != 0) {
    throw Damage("DT_GNU_HASH", "its last chain has no end");
  }
}

void validate_sysv(const SysvHashTable& hash) {
  std::vector<bool> seen(hash.chain.size());
  for (const std::uint32_t first : hash.buckets) {
    std::size_t length = 0;
    for (std::uint32_t index = first; index != 0; index = hash.chain[index]) {
      if (index >= hash.chain.size()) {
        throw Damage("DT_HASH", fmt::format("a chain leads to symbol {}, past the last", index));
      }
      if (seen[index]) {
        throw Damage("DT_HASH", fmt::format("its chains reach symbol {} twice", index));
      }
      seen[index] = true;
      if (++length > kMaxChainLength) {
        refuse_long_chain("DT_HASH");
      }
    }
  }
}

}  // namespace

void ReferenceCollector::add(const Reference& reference) {
  if (reference.symbol != 0 && reference.symbol >= symbol_limit_) {
    throw Damage("relocations", fmt::format("one names symbol {}, past the last", reference.symbol));
  }
  if (reference.symbol >= first_kind_.size()) {
    first_kind_.resize(std::size_t{reference.symbol} + 1);
  }
  const std::uint32_t kind = (reference.type << 2U) | (reference.in_plt ? 3U : 1U);
  std::uint32_t& first = first_kind_[reference.symbol];
  if (first == 0) {
    first = kind;
  } else if (first == kind || !further_kinds_.insert(std::uint64_t{kind} << 32U | reference.symbol).second) {
    return;
  }
  references_.push_back(reference);
}

std::size_t count_symbols(const SymbolTable& table) {
  std::size_t count = table.sysv.chain.size();
  if (!table.gnu.chain.empty()) {
    count = table.gnu.first_symbol + table.gnu.chain.size();
  }
  for (const Reference& reference : table.references) {
    count = std::max(count, std::size_t{reference.symbol} + 1);
  }
  return count;
}

void validate(const SymbolTable& table) {
  if (table.symbols.size() < count_symbols(table) ||
      (!table.versions.empty() && table.versions.size() != table.symbols.size())) {
    throw Damage("DT_SYMTAB", "it has fewer symbols than the other tables refer to");
  }
  for (const Symbol& symbol : table.symbols) {
    if (symbol.name_offset >= table.strings.size()) {
      throw Damage("DT_SYMTAB", fmt::format("a name at {:#x} lies outside DT_STRTAB", symbol.name_offset));
    }
  }
  if (!table.gnu.buckets.empty()) {
    validate_gnu(table.gnu);
  }
  validate_sysv(table.sysv);
}

}  // namespace elfcheck::elf
