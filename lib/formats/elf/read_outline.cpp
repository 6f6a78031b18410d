// The first half of the in-place reader: headers, the dynamic section, versions and notes.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "elf/decoder.hpp"
#include "elf/read_symbols.hpp"
#include "elf/reader.hpp"
#include "fs/view.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

// Not in the <elf.h> of every C library that builds this.
constexpr std::int64_t kTagRelr = 36;

constexpr std::uint64_t kPageSize = 4096;
constexpr std::size_t kMaxDynamicEntries = 100'000;
// A version index has 15 bits, so a longer list is a loop.
constexpr std::size_t kMaxVersions = 0x8000;
constexpr std::uint64_t kMaxNotesSize = std::uint64_t{1} << 20;
constexpr std::size_t kMaxNamesSize = std::size_t{16} << 20;

class OutlineReader {
 public:
  OutlineReader(const File& file, Object& object) : decoder_(file, object), object_(object) {}

  DynamicTags read() {
    read_headers();
    if (object_.header.type != ET_DYN && object_.header.type != ET_EXEC) {
      return {};
    }
    require_whole_segments();
    if (const Segment* path = object_.find_segment(PT_INTERP); path != nullptr && path->file_size != 0) {
      object_.interpreter = decoder_.c_string("PT_INTERP", path->offset);
    }
    read_notes();
    read_tags();
    interpret_tags();
    read_version_definitions();
    read_version_needs();
    return std::move(tags_);
  }

 private:
  void read_headers() {
    Header& header = object_.header;
    const std::string_view ident = decoder_.bytes("ELF header", 0, EI_NIDENT);
    header.elf_class = static_cast<std::uint8_t>(ident[EI_CLASS]);
    header.byte_order = static_cast<std::uint8_t>(ident[EI_DATA]);
    header.os_abi = static_cast<std::uint8_t>(ident[EI_OSABI]);
    header.abi_version = static_cast<std::uint8_t>(ident[EI_ABIVERSION]);
    if (header.elf_class != ELFCLASS32 && header.elf_class != ELFCLASS64) {
      throw Damage("ELF header", fmt::format("unknown class {}", header.elf_class));
    }
    if (header.byte_order != ELFDATA2LSB && header.byte_order != ELFDATA2MSB) {
      throw Damage("ELF header", fmt::format("unknown byte order {}", header.byte_order));
    }
    const bool wide = header.elf_class == ELFCLASS64;
    Fields fields = decoder_.fields("ELF header", EI_NIDENT,
                                    (wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr)) - EI_NIDENT);
    header.type = fields.u16();
    header.machine = fields.u16();
    fields.u32();  // e_version
    header.entry = fields.word();
    const std::uint64_t segments_offset = fields.word();
    fields.word();  // e_shoff
    header.flags = fields.u32();
    fields.u16();  // e_ehsize
    const std::size_t entry_size = fields.u16();
    const std::size_t count = fields.u16();
    if (count != 0 && entry_size != (wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr))) {
      throw Damage("ELF header", fmt::format("program headers of {} bytes", entry_size));
    }
    if (count != 0) {
      read_segments(decoder_.fields("program headers", segments_offset, count * entry_size), wide);
    }
  }

  void read_segments(Fields fields, bool wide) {
    while (fields.remaining() != 0) {
      Segment& segment = object_.segments.emplace_back();
      segment.type = fields.u32();
      if (wide) {
        segment.flags = fields.u32();
      }
      segment.offset = fields.word();
      segment.address = fields.word();
      fields.word();  // p_paddr
      segment.file_size = fields.word();
      segment.memory_size = fields.word();
      if (!wide) {
        segment.flags = fields.u32();
      }
      segment.alignment = fields.word();
    }
  }

  // The loader maps such a file without complaint, and dies of SIGBUS on the first missing page.
  void require_whole_segments() const {
    const std::uint64_t mapped = (object_.size + kPageSize - 1) / kPageSize * kPageSize;
    for (const Segment& segment : object_.segments) {
      if (segment.type == PT_LOAD && segment.file_size != 0 &&
          (segment.offset > mapped || segment.file_size > mapped - segment.offset)) {
        throw Damage("the file is cut short", fmt::format("it has {} bytes, and a segment ends at {}",
                                                          object_.size, segment.offset + segment.file_size));
      }
    }
  }

  // The loader ignores notes that make no sense, so they are no damage here either.
  void read_notes() {
    std::uint64_t budget = kMaxNotesSize;
    for (const Segment& segment : object_.segments) {
      if (segment.type != PT_NOTE || segment.file_size > budget || segment.offset > object_.size ||
          segment.file_size > object_.size - segment.offset) {
        continue;
      }
      budget -= segment.file_size;
      std::string_view rest = decoder_.bytes("PT_NOTE", segment.offset, segment.file_size);
      for (std::optional<RawNote> note;
           (note = take_note(rest, object_.header, segment.alignment)) && !note->name.empty();) {
        object_.notes.push_back({std::string(note->name.substr(0, note->name.find('\0'))), note->type,
                                 std::string(note->description)});
      }
    }
  }

  // The loader goes by the address and the closing DT_NULL, not by the segment's offset or size.
  void read_tags() {
    const Segment* segment = object_.find_segment(PT_DYNAMIC);
    if (segment == nullptr || segment->file_size == 0) {
      return;
    }
    object_.dynamic.present = true;
    const std::size_t entry_size = 2 * decoder_.word_size();
    for (std::uint64_t offset = decoder_.offset_of("PT_DYNAMIC", segment->address);; offset += entry_size) {
      Fields fields = decoder_.fields("PT_DYNAMIC", offset, entry_size);
      const auto tag = static_cast<std::int64_t>(fields.word());
      if (tag == DT_NULL) {
        return;
      }
      if (tags_.entries.size() == kMaxDynamicEntries) {
        throw Damage("PT_DYNAMIC", fmt::format("more entries than the limit of {}", kMaxDynamicEntries));
      }
      tags_.entries.push_back({tag, fields.word()});
    }
  }

  std::string name_at(std::uint64_t offset) {
    if (!strings_offset_) {
      const auto address = tags_.find(DT_STRTAB);
      if (!address) {
        throw Damage("PT_DYNAMIC", "it has names but no DT_STRTAB");
      }
      strings_offset_ = decoder_.offset_of("DT_STRTAB", *address);
    }
    decoder_.require("DT_STRTAB", *strings_offset_, offset);
    std::string name = names_.c_string("DT_STRTAB", *strings_offset_ + offset);
    names_size_ += name.size();
    if (names_size_ > kMaxNamesSize) {
      throw Damage("DT_STRTAB", "names of libraries and versions exceed the limit of 16 MiB");
    }
    return name;
  }

  void interpret_tags() {
    Dynamic& dynamic = object_.dynamic;
    for (const auto& [tag, value] : tags_.entries) {
      if (tag == DT_NEEDED || tag == DT_FILTER || tag == DT_AUXILIARY) {
        dynamic.dependencies.push_back({tag, name_at(value)});
      }
    }
    const auto name_of = [&](std::int64_t tag) {
      const auto offset = tags_.find(tag);
      return offset ? std::optional(name_at(*offset)) : std::nullopt;
    };
    dynamic.soname = name_of(DT_SONAME);
    dynamic.rpath = name_of(DT_RPATH);
    dynamic.runpath = name_of(DT_RUNPATH);
    dynamic.flags = tags_.find(DT_FLAGS).value_or(0) | (tags_.find(DT_BIND_NOW) ? DF_BIND_NOW : 0) |
                    (tags_.find(DT_SYMBOLIC) ? DF_SYMBOLIC : 0);
    dynamic.flags_1 = tags_.find(DT_FLAGS_1).value_or(0);
    dynamic.has_relr = tags_.find(kTagRelr).has_value();
    dynamic.has_versym = tags_.find(DT_VERSYM).has_value();
  }

  void count_version(std::string_view table) {
    if (++version_count_ > kMaxVersions) {
      throw Damage(table, "its list does not end");
    }
  }

  void read_version_definitions() {
    const auto address = tags_.find(DT_VERDEF);
    if (!address) {
      return;
    }
    std::uint64_t offset = decoder_.offset_of("DT_VERDEF", *address);
    for (std::uint32_t next = 1; next != 0; offset += next) {
      count_version("DT_VERDEF");
      Fields fields = decoder_.fields("DT_VERDEF", offset, sizeof(Elf64_Verdef));
      Version version;
      fields.u16();  // vd_version
      version.flags = fields.u16();
      version.index = fields.u16();
      fields.u16();  // vd_cnt
      version.hash = fields.u32();
      const std::uint32_t names = fields.u32();
      next = fields.u32();
      version.name = name_at(decoder_.fields("DT_VERDEF", offset + names, 4).u32());
      object_.version_definitions.push_back(std::move(version));
    }
  }

  void read_version_needs() {
    const auto address = tags_.find(DT_VERNEED);
    if (!address) {
      return;
    }
    std::uint64_t offset = decoder_.offset_of("DT_VERNEED", *address);
    for (std::uint32_t next = 1; next != 0; offset += next) {
      Fields fields = decoder_.fields("DT_VERNEED", offset, sizeof(Elf64_Verneed));
      fields.u32();  // vn_version and vn_cnt
      const std::uint32_t file = fields.u32();
      const std::uint32_t versions = fields.u32();
      next = fields.u32();
      object_.version_needs.push_back({name_at(file), read_needed_versions(offset + versions)});
    }
  }

  std::vector<Version> read_needed_versions(std::uint64_t offset) {
    std::vector<Version> versions;
    for (std::uint32_t next = 1; next != 0; offset += next) {
      count_version("DT_VERNEED");
      Fields fields = decoder_.fields("DT_VERNEED", offset, sizeof(Elf64_Vernaux));
      Version& version = versions.emplace_back();
      version.hash = fields.u32();
      version.flags = fields.u16();
      version.index = fields.u16();
      const std::uint32_t name = fields.u32();
      next = fields.u32();
      version.name = name_at(name);
    }
    return versions;
  }

  Decoder decoder_;
  /// Names lie far from the tables that refer to them, so they get a window of their own.
  Decoder names_ = decoder_;
  Object& object_;
  DynamicTags tags_;
  std::optional<std::uint64_t> strings_offset_;
  std::size_t names_size_ = 0;
  std::size_t version_count_ = 0;
};

Symbols reopen_and_read_symbols(const Object& object, const DynamicTags& tags, const Reopen& reopen) {
  const auto file = reopen();
  if (!file) {
    return {.damage = "cannot be opened again: " + describe(file.error())};
  }
  if ((*file)->size() != object.size) {
    return {.damage = "the file changed size while it was read"};
  }
  try {
    Decoder decoder(**file, object);
    return {.table = read_symbol_table(decoder, tags)};
  } catch (const Damage& damage) {
    return {.damage = damage.what()};
  }
}

/// Of a file that is not ELF, only the magic number is read, and the type, which musl looks at in its place.
IoResult<std::string> read_start(const File& file) {
  IoResult<std::string> start = fs::read_range(file, 0, SELFMAG);
  if (!start) {
    return start;
  }
  if (*start == ELFMAG) {
    return fs::read_range(file, 0, Object::kStartSize);
  }
  const IoResult<std::string> type = fs::read_range(file, EI_NIDENT, sizeof(Elf64_Half));
  if (!type) {
    return type.error();
  }
  start->resize(EI_NIDENT);
  *start += *type;
  start->resize(std::min<std::uint64_t>(file.size(), Object::kStartSize));
  return start;
}

}  // namespace

std::shared_ptr<const Object> read_in_place(const File& file, Reopen reopen) {
  auto object = std::make_shared<Object>();
  object->size = file.size();
  auto start = read_start(file);
  if (!start) {
    object->readability = Readability::damaged;
    object->damage = "cannot be read: " + describe(start.error());
    return object;
  }
  object->start = *std::move(start);
  if (!object->start.starts_with(ELFMAG)) {
    object->readability = Readability::not_elf;
    object->damage = "not an ELF file";
    return object;
  }
  try {
    object->read_symbols = [&self = *object, tags = OutlineReader(file, *object).read(),
                            reopen = std::move(reopen)] {
      return reopen_and_read_symbols(self, tags, reopen);
    };
  } catch (const Damage& damage) {
    object->readability = Readability::damaged;
    object->damage = damage.what();
  }
  return object;
}

}  // namespace elfcheck::elf
