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

void add_notes(Table& table, LIEF::span<const std::uint8_t> contents, std::uint64_t alignment,
               const lief::Binary& binary, const Object& object) {
  constexpr std::size_t kHeaderSize = 12;
  constexpr std::size_t kMaxShown = 32;
  constexpr std::size_t kMaxNotes = 10'000;
  std::string_view rest(reinterpret_cast<const char*>(contents.data()), contents.size());
  while (rest.size() >= kHeaderSize && table.rows.size() < kMaxNotes) {
    const std::optional<RawNote> note = take_note(rest, object.header, alignment);
    if (!note) {
      throw Damage("a note", "is larger than what holds it");
    }
    const std::string_view name = note->name.substr(0, kMaxShown);
    const std::string owner(name.substr(0, name.find('\0')));
    const auto type = lief::Note::convert_type(binary.header().file_type(), note->type, owner);
    std::string bytes;
    for (const char byte : note->description.substr(0, kMaxShown)) {
      bytes += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    if (!name.empty()) {
      table.rows.push_back({owner, lief::to_string(type.value_or(lief::Note::TYPE::UNKNOWN)), bytes});
    }
  }
}

Table notes_of(const lief::Binary& binary, const Object& object) {
  Table table{"Notes", {"owner", "type", "start of contents"}};
  for (const lief::Section& section : binary.sections()) {
    if (section.type() == lief::Section::TYPE::NOTE) {
      add_notes(table, section.content(), section.alignment(), binary, object);
    }
  }
  for (const lief::Segment& segment : binary.segments()) {
    if (segment.type() == lief::Segment::TYPE::NOTE && binary.sections().empty()) {
      add_notes(table, segment.content(), segment.alignment(), binary, object);
    }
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

}  // namespace

std::vector<Table> inspect_with_lief(const File& file, const Object& object) {
  const LiefSilence silence;
  const std::unique_ptr<const lief::Binary> binary = parse_with_lief(file, object, LiefScope::everything);
  return {segments_of(*binary),
          sections_of(*binary),
          dynamic_entries_of(*binary),
          notes_of(*binary, object),
          comments_of(*binary),
          symbols_of("Dynamic symbols", binary->dynamic_symbols()),
          symbols_of("Static symbols", binary->symtab_symbols())};
}

}  // namespace elfcheck::elf
