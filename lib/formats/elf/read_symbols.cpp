#include "elf/read_symbols.hpp"

#include <elf.h>

#include <algorithm>
#include <memory>

#include "elf/table_builder.hpp"
#include "support/buffer.hpp"

namespace elfcheck::elf {
namespace {

static_assert(sizeof(Symbol) == sizeof(Elf64_Sym));

struct Storage {
  std::vector<Symbol> symbols;
  std::shared_ptr<char[]> strings;
};

template <typename T>
std::span<char> as_buffer(std::vector<T>& items) {
  return {reinterpret_cast<char*>(items.data()), items.size() * sizeof(T)};
}

// Reads `count` numbers stored in `stored_size` bytes each.
template <typename T>
std::vector<T> read_numbers(Decoder& decoder, std::string_view table, std::uint64_t offset,
                            std::uint64_t count, std::size_t stored_size = sizeof(T)) {
  decoder.require(table, offset, std::min(count, kMaxTableSize) * stored_size);
  std::vector<T> numbers(count);
  if (stored_size == sizeof(T) && Fields({}, decoder.header()).is_native()) {
    decoder.read_into(table, offset, as_buffer(numbers));
    return numbers;
  }
  Fields fields = decoder.fields(table, offset, count * stored_size);
  for (T& number : numbers) {
    number = static_cast<T>(stored_size == 2 ? fields.u16() : stored_size == 4 ? fields.u32() : fields.u64());
  }
  return numbers;
}

GnuHashTable read_gnu_hash(Decoder& decoder, std::uint64_t address) {
  constexpr std::string_view kTable = "DT_GNU_HASH";
  std::uint64_t offset = decoder.offset_of(kTable, address);
  Fields head = decoder.fields(kTable, offset, 16);
  GnuHashTable hash;
  const std::uint32_t bucket_count = head.u32();
  hash.first_symbol = head.u32();
  const std::uint32_t bloom_size = head.u32();
  hash.bloom_shift = head.u32();
  hash.word_shift = decoder.word_size() == 8 ? 6 : 5;
  offset += 16;
  hash.bloom = read_numbers<std::uint64_t>(decoder, kTable, offset, bloom_size, decoder.word_size());
  offset += bloom_size * decoder.word_size();
  hash.buckets = read_numbers<std::uint32_t>(decoder, kTable, offset, bucket_count);
  offset += std::uint64_t{bucket_count} * 4;

  // The table ends where the chain that starts last does.
  const std::uint32_t last_start = hash.buckets.empty() ? 0 : std::ranges::max(hash.buckets);
  if (last_start != 0 && last_start >= hash.first_symbol) {
    std::uint64_t length = last_start - hash.first_symbol;
    while ((decoder.fields(kTable, offset + 4 * length++, 4).u32() & 1U) == 0) {
      decoder.require(kTable, offset, 4 * length);
    }
    hash.chain = read_numbers<std::uint32_t>(decoder, kTable, offset, length);
  }
  return hash;
}

SysvHashTable read_sysv_hash(Decoder& decoder, std::uint64_t address) {
  constexpr std::string_view kTable = "DT_HASH";
  const std::size_t entry = decoder.header().machine == EM_S390 ? decoder.word_size() : 4;
  const std::uint64_t offset = decoder.offset_of(kTable, address);
  const auto counts = read_numbers<std::uint32_t>(decoder, kTable, offset, 2, entry);
  return {.buckets = read_numbers<std::uint32_t>(decoder, kTable, offset + 2 * entry, counts[0], entry),
          .chain = read_numbers<std::uint32_t>(
              decoder, kTable, offset + (2 + std::uint64_t{counts[0]}) * entry, counts[1], entry)};
}

struct RelocationTable {
  std::string_view name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool has_addends = false;
  std::uint64_t relative_count = 0;
  bool is_plt = false;
};

void collect_references(Decoder& decoder, const RelocationTable& table, ReferenceCollector& collector) {
  const std::size_t entry = decoder.word_size() * (table.has_addends ? 3 : 2);
  const std::uint64_t count = table.size / entry;
  if (table.relative_count >= count) {
    return;
  }
  const std::uint64_t offset = decoder.offset_of(table.name, table.address);
  decoder.require(table.name, offset, table.size);
  const bool wide = decoder.word_size() == 8;
  constexpr std::uint64_t kBatch = 4096;
  for (std::uint64_t first = table.relative_count; first < count; first += kBatch) {
    Fields fields =
        decoder.fields(table.name, offset + first * entry, std::min(kBatch, count - first) * entry);
    while (fields.remaining() != 0) {
      fields.word();
      const std::uint64_t info = fields.word();
      if (table.has_addends) {
        fields.word();
      }
      collector.add({.symbol = static_cast<std::uint32_t>(wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info)),
                     .type = static_cast<std::uint32_t>(wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)),
                     .in_plt = table.is_plt});
    }
  }
}

std::vector<Reference> read_references(Decoder& decoder, const DynamicTags& tags) {
  const auto value = [&](std::int64_t tag) { return tags.find(tag).value_or(0); };
  const auto size_if = [&](std::int64_t tag, std::int64_t size) { return tags.find(tag) ? value(size) : 0; };
  const RelocationTable plt{
      "DT_JMPREL", value(DT_JMPREL), size_if(DT_JMPREL, DT_PLTRELSZ), value(DT_PLTREL) == DT_RELA, 0, true};
  ReferenceCollector collector(std::min(decoder.file_size(), kMaxTableSize) / sizeof(Elf32_Sym));
  for (RelocationTable table :
       {RelocationTable{"DT_REL", value(DT_REL), size_if(DT_REL, DT_RELSZ), false, value(DT_RELCOUNT)},
        RelocationTable{"DT_RELA", value(DT_RELA), size_if(DT_RELA, DT_RELASZ), true, value(DT_RELACOUNT)}}) {
    // Some linkers count the PLT's relocations in the size of the table before them.
    if (table.size >= plt.size && table.address + table.size == plt.address + plt.size) {
      table.size -= plt.size;
    }
    collect_references(decoder, table, collector);
  }
  collect_references(decoder, plt, collector);
  return collector.take();
}

std::vector<Symbol> read_entries(Decoder& decoder, std::uint64_t address, std::size_t count) {
  constexpr std::string_view kTable = "DT_SYMTAB";
  const bool wide = decoder.word_size() == 8;
  const std::uint64_t offset = decoder.offset_of(kTable, address);
  const std::uint64_t size = count * (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
  decoder.require(kTable, offset, size);
  std::vector<Symbol> symbols(count);
  if (wide && Fields({}, decoder.header()).is_native()) {
    decoder.read_into(kTable, offset, as_buffer(symbols));
    return symbols;
  }
  Fields fields = decoder.fields(kTable, offset, size);
  for (Symbol& symbol : symbols) {
    symbol.name_offset = fields.u32();
    if (!wide) {
      symbol.value = fields.u32();
      symbol.size = fields.u32();
    }
    symbol.info = fields.u8();
    symbol.other = fields.u8();
    symbol.section = fields.u16();
    if (wide) {
      symbol.value = fields.u64();
      symbol.size = fields.u64();
    }
  }
  return symbols;
}

}  // namespace

std::optional<std::uint64_t> DynamicTags::find(std::int64_t tag) const {
  const auto found =
      std::find_if(entries.rbegin(), entries.rend(), [&](const Entry& e) { return e.tag == tag; });
  return found == entries.rend() ? std::nullopt : std::optional(found->value);
}

SymbolTable read_symbol_table(Decoder& decoder, const DynamicTags& tags) {
  SymbolTable table;
  const auto symbols_address = tags.find(DT_SYMTAB);
  if (!symbols_address) {
    return table;
  }
  if (const auto gnu = tags.find(DT_GNU_HASH)) {
    table.gnu = read_gnu_hash(decoder, *gnu);
  } else if (const auto sysv = tags.find(DT_HASH)) {
    table.sysv = read_sysv_hash(decoder, *sysv);
  }
  table.references = read_references(decoder, tags);
  const std::size_t count = count_symbols(table);
  if (count == 0) {
    validate(table);
    return table;
  }

  const auto storage = std::make_shared<Storage>();
  storage->symbols = read_entries(decoder, *symbols_address, count);
  if (const auto versions = tags.find(DT_VERSYM)) {
    table.versions =
        read_numbers<std::uint16_t>(decoder, "DT_VERSYM", decoder.offset_of("DT_VERSYM", *versions), count);
  }
  const std::uint64_t strings_offset = decoder.offset_of("DT_STRTAB", tags.find(DT_STRTAB).value_or(0));
  const std::uint64_t strings_size = tags.find(DT_STRSZ).value_or(0);
  decoder.require("DT_STRTAB", strings_offset, strings_size);
  storage->strings = allocate_buffer(strings_size + 1);
  decoder.read_into("DT_STRTAB", strings_offset, {storage->strings.get(), strings_size});
  storage->strings.get()[strings_size] = '\0';

  table.symbols = storage->symbols;
  table.strings = {storage->strings.get(), strings_size + 1};
  table.storage = storage;
  validate(table);
  return table;
}

}  // namespace elfcheck::elf
