#include "elf/lief_inspect.hpp"

#include <fmt/core.h>

#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/DynamicEntry.hpp>
#include <LIEF/ELF/Note.hpp>
#include <LIEF/ELF/Section.hpp>
#include <LIEF/ELF/Segment.hpp>
#include <LIEF/ELF/Symbol.hpp>
#include <LIEF/ELF/SymbolVersion.hpp>
#include <LIEF/ELF/SymbolVersionAux.hpp>

#include "elf/decoder.hpp"
#include "elf/demangle.hpp"
#include "elf/lief_parse.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

namespace lief = LIEF::ELF;

constexpr std::uint64_t kMaxSearchedFile = std::uint64_t{128} << 20;
constexpr std::uint64_t kMaxSearchedStrings = std::uint64_t{8} << 20;

std::string hex(std::uint64_t value) { return fmt::format("{:#x}", value); }

Table segments_of(const lief::Binary& binary) {
  Table table{"Segments", {"type", "flags", "offset", "address", "file size", "memory size", "alignment"}};
  for (const lief::Segment& segment : binary.segments()) {
    using Flags = lief::Segment::FLAGS;
    table.rows.push_back({lief::to_string(segment.type()),
                          fmt::format("{}{}{}", segment.has(Flags::R) ? 'r' : '-',
                                      segment.has(Flags::W) ? 'w' : '-', segment.has(Flags::X) ? 'x' : '-'),
                          hex(segment.file_offset()), hex(segment.virtual_address()),
                          hex(segment.physical_size()), hex(segment.virtual_size()),
                          hex(segment.alignment())});
  }
  return table;
}

Table sections_of(const lief::Binary& binary) {
  Table table{"Sections", {"name", "type", "address", "offset", "size"}};
  for (const lief::Section& section : binary.sections()) {
    table.rows.push_back({section.name(), lief::to_string(section.type()), hex(section.virtual_address()),
                          hex(section.offset()), hex(section.size())});
  }
  return table;
}

Table dynamic_entries_of(const lief::Binary& binary) {
  Table table{"Dynamic section", {"tag", "value"}};
  for (const lief::DynamicEntry& entry : binary.dynamic_entries()) {
    table.rows.push_back({lief::to_string(entry.tag()), hex(entry.value())});
  }
  return table;
}

Table notes_of(const lief::Binary& binary) {
  Table table{"Notes", {"owner", "type", "start of contents"}};
  for (const lief::Note& note : binary.notes()) {
    std::string bytes;
    for (std::size_t i = 0; i < std::min<std::size_t>(note.description().size(), 32); ++i) {
      bytes += fmt::format("{:02x}", note.description()[i]);
    }
    table.rows.push_back(
        {note.name().c_str(), lief::to_string(note.type()), bytes});  // NOLINT: cuts at the NUL.
  }
  return table;
}

Table comments_of(const lief::Binary& binary) {
  Table table{"Comments", {"text"}};
  if (const lief::Section* section = binary.get_section(".comment")) {
    const auto bytes = section->content();
    for (const std::string_view line :
         split({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, {"\0", 1})) {
      if (!line.empty()) {
        table.rows.push_back({std::string(line)});
      }
    }
  }
  return table;
}

template <typename Symbols>
Table symbols_of(const char* title, const Symbols& symbols) {
  Table table{title, {"state", "type", "binding", "visibility", "version", "name", "demangled"}};
  for (const lief::Symbol& symbol : symbols) {
    const lief::SymbolVersion* version = symbol.symbol_version();
    const lief::SymbolVersionAux* named = version != nullptr ? version->symbol_version_auxiliary() : nullptr;
    if (!symbol.name().empty()) {
      table.rows.push_back({symbol.shndx() == 0 ? "undefined" : "defined", lief::to_string(symbol.type()),
                            lief::to_string(symbol.binding()), lief::to_string(symbol.visibility()),
                            named != nullptr ? named->name() : "", symbol.name(), demangle(symbol.name())});
    }
  }
  return table;
}

/// LIEF reads the whole file, which is worth it only if a string table that the loader ignores has the name.
bool has_unloaded_string(const File& file, const Object& object, const std::string& symbol) {
  constexpr std::uint32_t kStringTable = 3;
  Decoder decoder(file, object);
  const std::size_t word = decoder.word_size();
  const std::uint64_t table = decoder.fields("header", 24 + 2 * word, word).word();
  const std::uint16_t count = decoder.fields("header", 36 + 3 * word, 2).u16();
  for (std::uint64_t i = 0; i < count; ++i) {
    Fields section = decoder.fields("sections", table + i * (16 + 6 * word), 8 + 4 * word);
    section.u32();
    const std::uint32_t type = section.u32();
    section.word();
    const std::uint64_t address = section.word();
    const std::uint64_t offset = section.word();
    const std::uint64_t size = section.word();
    if (type == kStringTable && address == 0 && size <= kMaxSearchedStrings &&
        contains(decoder.bytes("strings", offset, size), symbol + '\0')) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Table> inspect_with_lief(const File& file, const Object& object) {
  const std::unique_ptr<const lief::Binary> binary = parse_with_lief(file, object, LiefScope::everything);
  return {segments_of(*binary),
          sections_of(*binary),
          dynamic_entries_of(*binary),
          notes_of(*binary),
          comments_of(*binary),
          symbols_of("Dynamic symbols", binary->dynamic_symbols()),
          symbols_of("Static symbols", binary->symtab_symbols())};
}

bool has_private_definition(const File& file, const Object& object, const std::string& symbol) {
  try {
    if (file.size() > kMaxSearchedFile || !has_unloaded_string(file, object, symbol)) {
      return false;
    }
    const std::unique_ptr<const lief::Binary> binary = parse_with_lief(file, object, LiefScope::everything);
    for (const lief::Symbol& candidate : binary->symtab_symbols()) {
      if (candidate.name() == symbol && candidate.shndx() != 0) {
        return true;
      }
    }
  } catch (const Damage&) {
    return false;
  }
  return false;
}

}  // namespace elfcheck::elf
