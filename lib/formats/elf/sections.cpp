#include "elf/sections.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "elf/reader.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::string_view kTable = "the section headers";
constexpr std::uint64_t kMaxNames = std::uint64_t{8} << 20;
constexpr std::size_t kMaxSectionName = 256;
constexpr std::size_t kMaxSymbolName = 4096;

std::string_view string_at(std::string_view strings, std::uint64_t offset, std::size_t limit) {
  const std::string_view rest = strings.substr(std::min<std::uint64_t>(offset, strings.size()), limit);
  return rest.substr(0, rest.find('\0'));
}

std::optional<std::string> hash_private_symbols(const File& file) {
  const auto object = read_in_place(file, {});
  std::set<std::uint32_t> hashes;
  try {
    Decoder decoder(file, *object);
    const std::vector<Section> sections =
        object->is_readable() ? read_sections(decoder) : std::vector<Section>();
    const auto table = std::ranges::find(sections, SHT_SYMTAB, &Section::type);
    if (table == sections.end() || table->link >= sections.size() || sections[table->link].size > kMaxNames ||
        table->size > kMaxNames) {
      return "";
    }
    const std::string names(decoder.bytes(kTable, sections[table->link].offset, sections[table->link].size));
    const bool is_wide = decoder.word_size() == 8;
    const std::string_view symbols = decoder.bytes(kTable, table->offset, table->size);
    const std::size_t size = is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    for (std::size_t at = 0; at + size <= symbols.size(); at += size) {
      Fields rest(symbols.substr(at + (is_wide ? 4 : 12)), object->header);
      const std::uint8_t info = rest.u8();
      rest.u8();
      if (ELF64_ST_BIND(info) == STB_LOCAL && ELF64_ST_TYPE(info) != STT_FILE && rest.u16() != SHN_UNDEF) {
        hashes.insert(
            gnu_hash(string_at(names, Fields(symbols.substr(at), object->header).u32(), kMaxSymbolName)));
      }
    }
  } catch (const Damage&) {
    return std::nullopt;
  }
  return fmt::format("{:08x}", fmt::join(hashes, ","));
}

}  // namespace

std::vector<Section> read_sections(Decoder& decoder) {
  const std::size_t word = decoder.word_size();
  const std::uint64_t table = decoder.fields(kTable, 24 + 2 * word, word).word();
  Fields header = decoder.fields(kTable, 34 + 3 * word, 6);
  const std::uint64_t entry_size = header.u16();
  std::vector<Section> sections(header.u16());
  const std::uint16_t names_index = header.u16();
  if (table == 0 || names_index >= sections.size()) {
    return {};
  }
  if (entry_size != 16 + 6 * word) {
    throw Damage(kTable, "their size is not the one that ELF prescribes");
  }
  std::vector<std::uint32_t> name_offsets;
  for (Section& section : sections) {
    Fields fields = decoder.fields(kTable, table + name_offsets.size() * entry_size, 16 + 5 * word);
    name_offsets.push_back(fields.u32());
    section.type = fields.u32();
    fields.word();  // sh_flags
    fields.word();  // sh_addr
    section.offset = fields.word();
    section.size = fields.word();
    section.link = fields.u32();
    fields.u32();  // sh_info
    section.alignment = fields.word();
  }
  const std::string_view names =
      decoder.bytes(kTable, sections[names_index].offset, std::min(sections[names_index].size, kMaxNames));
  for (std::size_t i = 0; i < sections.size(); ++i) {
    sections[i].name = string_at(names, name_offsets[i], kMaxSectionName);
  }
  return sections;
}

const fs::Summariser& private_symbols_summariser() {
  static const fs::Summariser summariser{"private-symbols", hash_private_symbols};
  return summariser;
}

bool has_private_symbol(std::string_view summary, std::string_view name) {
  return contains(summary, fmt::format("{:08x}", gnu_hash(name)));
}

}  // namespace elfcheck::elf
