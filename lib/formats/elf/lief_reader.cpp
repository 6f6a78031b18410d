// Fills the model from LIEF's objects.
#include <LIEF/ELF.hpp>

#include <algorithm>
#include <utility>

#include "elf/decoder.hpp"
#include "elf/lief_parse.hpp"
#include "elf/reader.hpp"
#include "elf/table_builder.hpp"

namespace elfcheck::elf {
namespace {

namespace lief = LIEF::ELF;
using Tag = lief::DynamicEntry::TAG;

struct Storage {
  std::vector<Symbol> symbols;
  std::string strings;
};

void copy_headers(const lief::Binary& binary, Object& object) {
  const lief::Header& header = binary.header();
  object.header = {.elf_class = header.identity()[4],
                   .byte_order = header.identity()[5],
                   .os_abi = header.identity()[7],
                   .abi_version = header.identity()[8],
                   .type = static_cast<std::uint16_t>(header.file_type()),
                   .machine = static_cast<std::uint16_t>(header.machine_type()),
                   .flags = header.processor_flag(),
                   .entry = header.entrypoint()};
  for (const lief::Segment& segment : binary.segments()) {
    object.segments.push_back({.type = static_cast<std::uint32_t>(lief::Segment::to_value(segment.type())),
                               .flags = static_cast<std::uint32_t>(segment.flags()),
                               .offset = segment.file_offset(),
                               .address = segment.virtual_address(),
                               .file_size = segment.physical_size(),
                               .memory_size = segment.virtual_size(),
                               .alignment = segment.alignment()});
  }
  if (binary.has_interpreter()) {
    object.interpreter = binary.interpreter().c_str();
  }
}

// LIEF has no class for the tags of filters, and leaves their names as offsets.
std::string dynamic_string(const lief::Binary& binary, std::uint64_t offset) {
  const lief::DynamicEntry* strings = binary.get(Tag::STRTAB);
  if (strings == nullptr) {
    throw Damage("LIEF", "finds no DT_STRTAB");
  }
  const auto bytes = binary.get_content_from_virtual_address(strings->value() + offset, 4096);
  return {bytes.begin(), std::find(bytes.begin(), bytes.end(), 0)};
}

void copy_dynamic(const lief::Binary& binary, Dynamic& dynamic) {
  // <elf.h> cannot be included beside LIEF, whose enumerators share its macros' names.
  constexpr std::int64_t kAuxiliary = 0x7ffffffd;
  constexpr std::int64_t kFilter = 0x7fffffff;
  constexpr std::uint64_t kSymbolic = 0x2;
  constexpr std::uint64_t kBindNow = 0x8;
  dynamic.present = true;
  for (const lief::DynamicEntry& entry : binary.dynamic_entries()) {
    const auto tag = static_cast<std::int64_t>(lief::DynamicEntry::to_value(entry.tag()));
    if (const auto* needed = entry.cast<lief::DynamicEntryLibrary>()) {
      dynamic.dependencies.push_back({tag, needed->name()});
    } else if (tag == kFilter || tag == kAuxiliary) {
      dynamic.dependencies.push_back({tag, dynamic_string(binary, entry.value())});
    } else if (const auto* soname = entry.cast<lief::DynamicSharedObject>()) {
      dynamic.soname = soname->name();
    } else if (const auto* rpath = entry.cast<lief::DynamicEntryRpath>()) {
      dynamic.rpath = rpath->rpath();
    } else if (const auto* runpath = entry.cast<lief::DynamicEntryRunPath>()) {
      dynamic.runpath = runpath->runpath();
    } else if (entry.tag() == Tag::FLAGS) {
      dynamic.flags |= entry.value();
    } else if (entry.tag() == Tag::FLAGS_1) {
      dynamic.flags_1 = entry.value();
    }
  }
  dynamic.flags |= (binary.has(Tag::BIND_NOW) ? kBindNow : 0) | (binary.has(Tag::SYMBOLIC) ? kSymbolic : 0);
  dynamic.has_relr = binary.has(Tag::RELR);
  dynamic.has_versym = binary.has(Tag::VERSYM);
}

void copy_versions(const lief::Binary& binary, Object& object) {
  for (const lief::SymbolVersionDefinition& definition : binary.symbols_version_definition()) {
    const auto names = definition.symbols_aux();
    object.version_definitions.push_back({names.empty() ? "" : (*names.begin()).name(), definition.hash(),
                                          definition.flags(), definition.ndx()});
  }
  for (const lief::SymbolVersionRequirement& requirement : binary.symbols_version_requirement()) {
    VersionNeed& need = object.version_needs.emplace_back();
    need.file = requirement.name();
    for (const lief::SymbolVersionAuxRequirement& version : requirement.auxiliary_symbols()) {
      need.versions.push_back({version.name(), version.hash(), version.flags(), version.other()});
    }
  }
}

std::vector<Reference> copy_references(const lief::Binary& binary) {
  ReferenceCollector collector(kMaxTableSize / sizeof(Symbol));
  const lief::DynamicEntry* relative = binary.get(binary.has(Tag::RELA) ? Tag::RELACOUNT : Tag::RELCOUNT);
  std::uint64_t to_skip = relative == nullptr ? 0 : relative->value();
  std::vector<std::uint64_t> plt_places;
  for (const lief::Relocation& relocation : binary.pltgot_relocations()) {
    plt_places.push_back(relocation.address());
  }
  std::ranges::sort(plt_places);
  for (const lief::Relocation& relocation : binary.dynamic_relocations()) {
    // Some linkers count the PLT's relocations in the size of the table before them.
    if (relocation.is_relatively_encoded() || std::ranges::binary_search(plt_places, relocation.address())) {
      continue;
    }
    if (to_skip != 0) {
      --to_skip;
    } else {
      collector.add({relocation.info(), lief::Relocation::to_value(relocation.type()), false});
    }
  }
  for (const lief::Relocation& relocation : binary.pltgot_relocations()) {
    collector.add({relocation.info(), lief::Relocation::to_value(relocation.type()), true});
  }
  return collector.take();
}

SymbolTable copy_symbols(const lief::Binary& binary, const SymbolTable& checked) {
  SymbolTable table;
  // LIEF misreads large GNU hash tables, and leaves those of the other byte order unswapped.
  table.gnu = checked.gnu;
  table.sysv = checked.sysv;
  table.references = copy_references(binary);
  const std::size_t count = count_symbols(table);
  const auto storage = std::make_shared<Storage>();
  for (const lief::Symbol& symbol : binary.dynamic_symbols()) {
    if (storage->symbols.size() == count) {
      break;
    }
    storage->symbols.push_back({.name_offset = static_cast<std::uint32_t>(storage->strings.size()),
                                .info = symbol.information(),
                                .other = symbol.other(),
                                .section = symbol.shndx(),
                                .value = symbol.value(),
                                .size = symbol.size()});
    storage->strings.append(symbol.name()).push_back('\0');
  }
  for (const lief::SymbolVersion& version : binary.symbols_version()) {
    if (table.versions.size() < count) {
      table.versions.push_back(version.value());
    }
  }
  table.symbols = storage->symbols;
  table.strings = storage->strings;
  table.storage = storage;
  validate(table);
  return table;
}

}  // namespace

bool lief_is_available() { return true; }

std::shared_ptr<const Object> read_with_lief(const File& file, Reopen reopen) {
  // LIEF repairs or skips what it cannot make sense of, which would hide damage that stops the loader. So
  // the in-place reader rules on damage, and only sound tables get here.
  std::shared_ptr<const Object> checked = read_in_place(file, std::move(reopen));
  if (!checked->is_readable() || !checked->dynamic.present || !checked->symbols().damage.empty()) {
    return checked;
  }
  auto object = std::make_shared<Object>();
  object->size = checked->size;
  object->start = checked->start;
  // LIEF drops and merges notes by their kind, whereas the loader sees each one.
  object->notes = checked->notes;
  try {
    const LiefSilence silence;
    const std::unique_ptr<lief::Binary> binary = parse_with_lief(file, *checked, LiefScope::loader_tables);
    copy_headers(*binary, *object);
    copy_dynamic(*binary, object->dynamic);
    copy_versions(*binary, *object);
    object->read_symbols = [table = copy_symbols(*binary, checked->symbols().table)]() mutable {
      return Symbols{std::move(table)};
    };
  } catch (const Damage& damage) {
    object->readability = Readability::damaged;
    object->damage = damage.what();
  }
  return object;
}

}  // namespace elfcheck::elf
