#include "elf/object.hpp"

#include <elf.h>

#include <algorithm>

namespace elfcheck::elf {

const Segment* Outline::find_segment(std::uint32_t type) const {
  const auto found = std::ranges::find(segments, type, &Segment::type);
  return found == segments.end() ? nullptr : &*found;
}

std::optional<std::uint64_t> Outline::file_offset(std::uint64_t address) const {
  // A later segment is mapped over an earlier one.
  for (auto segment = segments.rbegin(); segment != segments.rend(); ++segment) {
    if (segment->type == PT_LOAD && address >= segment->address &&
        address - segment->address < segment->file_size) {
      return segment->offset + (address - segment->address);
    }
  }
  return std::nullopt;
}

const Symbols& Object::symbols() const {
  std::call_once(symbols_read_, [this] {
    if (read_symbols) {
      symbols_ = read_symbols();
    } else {
      symbols_.damage = damage;
    }
  });
  return symbols_;
}

const Version* Object::version_at(std::uint16_t index, const std::string** file) const {
  const auto matches = [&](const Version& version) {
    return ((version.index ^ index) & ~SymbolTable::kHiddenVersion) == 0;
  };
  for (const Version& version : version_definitions) {
    // The base definition names the file, and stands for "no version".
    if (matches(version) && (version.flags & VER_FLG_BASE) == 0) {
      return &version;
    }
  }
  for (const VersionNeed& need : version_needs) {
    if (const auto found = std::ranges::find_if(need.versions, matches); found != need.versions.end()) {
      if (file != nullptr) {
        *file = &need.file;
      }
      return &*found;
    }
  }
  return nullptr;
}

bool Object::is_program() const {
  if (header.type != ET_DYN) {
    return header.type == ET_EXEC;
  }
  // Linkers from before 2016 do not set DF_1_PIE.
  return (dynamic.flags_1 & DF_1_PIE) != 0 || (interpreter && !dynamic.soname);
}

bool Object::is_shared_library() const { return header.type == ET_DYN && dynamic.present && !is_program(); }

std::string machine_name(const Header& header) {
  const bool wide = header.elf_class == ELFCLASS64;
  switch (header.machine) {
    case EM_X86_64:
      return wide ? "x86-64" : "x32";
    case EM_386:
      return "i386";
    case EM_AARCH64:
      return "AArch64";
    case EM_ARM:
      return (header.flags & EF_ARM_ABI_FLOAT_SOFT) != 0 ? "soft-float 32-bit Arm" : "32-bit Arm";
    case EM_PPC64:
      return header.byte_order == ELFDATA2LSB ? "ppc64le" : "ppc64";
    case EM_PPC:
      return "32-bit PowerPC";
    case EM_S390:
      return wide ? "s390x" : "s390";
    case EM_RISCV:
      return wide ? "RISC-V 64" : "RISC-V 32";
    case EM_MIPS:
      return "MIPS";
    default:
      return "machine " + std::to_string(header.machine);
  }
}

}  // namespace elfcheck::elf
