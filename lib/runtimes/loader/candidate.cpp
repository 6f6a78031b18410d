#include "loader/candidate.hpp"

#include <elf.h>

#include "elf/decoder.hpp"

namespace elfcheck::loader {
namespace {

// The smallest on every machine, so that no file is refused for a larger one that its kernel may not use.
constexpr std::uint64_t kPageSize = 4096;

// The header as the loader reads it: in its own class and byte order, whatever the file says they are.
struct RawHeader {
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  std::uint32_t version = 0;
  std::uint64_t segments_offset = 0;
  std::uint32_t flags = 0;
  std::uint64_t segment_size = 0;
  std::uint64_t segment_count = 0;

  RawHeader(const Machine& host, std::string_view start) {
    elf::Fields fields(start.substr(EI_NIDENT), {.elf_class = host.elf_class, .byte_order = host.byte_order});
    type = fields.u16();
    machine = fields.u16();
    version = fields.u32();
    fields.word();  // e_entry
    segments_offset = fields.word();
    fields.word();  // e_shoff
    flags = fields.u32();
    fields.u16();  // e_ehsize
    segment_size = fields.u16();
    segment_count = fields.u16();
  }

  bool is_for(const Machine& host) const {
    return machine == host.number && (machine != EM_ARM || (flags & EF_ARM_ABI_FLOAT_SOFT) == 0);
  }
  bool segments_fit(std::uint64_t file_size) const {
    return segments_offset <= file_size && segment_size * segment_count <= file_size - segments_offset;
  }
};

bool is_wide(const Machine& machine) { return machine.elf_class == ELFCLASS64; }

bool is_too_short(const Machine& machine, const elf::Object& file) {
  return file.start.size() < (is_wide(machine) ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
}

Objection refusal_of_path(std::string_view reason) { return {.reason = reason, .names_path = true}; }
Objection damage(std::string_view reason) { return {.kind = Problem::Kind::damaged_file, .reason = reason}; }

std::string_view fault_in_identification(const Traits& traits, std::string_view start) {
  const auto byte = [&](int index) { return static_cast<unsigned char>(start[index]); };
  if (byte(EI_DATA) != traits.machine->byte_order) {
    return traits.machine->byte_order == ELFDATA2LSB ? "ELF file data encoding not little-endian"
                                                     : "ELF file data encoding not big-endian";
  }
  if (byte(EI_VERSION) != EV_CURRENT) {
    return "ELF file version ident does not match current one";
  }
  const bool arm_eabi = traits.machine->number == EM_ARM && byte(EI_OSABI) == 64;
  if (byte(EI_OSABI) != ELFOSABI_SYSV && byte(EI_OSABI) != ELFOSABI_LINUX && !arm_eabi) {
    return "ELF file OS ABI invalid";
  }
  if (byte(EI_ABIVERSION) > (byte(EI_OSABI) == ELFOSABI_LINUX ? traits.highest_gnu_abi_version : 0)) {
    return "ELF file ABI version invalid";
  }
  if (start.substr(EI_PAD, EI_NIDENT - EI_PAD).find_first_not_of('\0') != std::string_view::npos) {
    return "nonzero padding in e_ident";
  }
  return {};
}

bool is_for_another_system(const elf::Object& file) {
  for (const elf::Note& note : file.notes) {
    if (note.type == NT_GNU_ABI_TAG && note.owner == "GNU" && note.description.size() == 16) {
      return elf::Fields(note.description, file.header).u32() != 0;
    }
  }
  return false;
}

std::optional<Objection> judge_header_as_glibc(const Traits& traits, const elf::Object& file) {
  const Machine& machine = *traits.machine;
  if (is_too_short(machine, file)) {
    return refusal_of_path("file too short");
  }
  if (!file.start.starts_with(ELFMAG)) {
    return refusal_of_path("invalid ELF header");
  }
  if (file.start[EI_CLASS] != static_cast<char>(machine.elf_class)) {
    return Objection{.reason = "wrong ELF class", .skip = true, .wrong_class = true};
  }
  const RawHeader header(machine, file.start);
  const Objection wrong_machine{.reason = "built for another machine", .skip = true};
  if (const std::string_view fault = fault_in_identification(traits, file.start); !fault.empty()) {
    return traits.skips_foreign_machine_first && !header.is_for(machine) ? wrong_machine
                                                                         : refusal_of_path(fault);
  }
  if (header.version != EV_CURRENT) {
    return refusal_of_path("ELF file version does not match current one");
  }
  if (!header.is_for(machine)) {
    return wrong_machine;
  }
  if (header.type != ET_DYN && header.type != ET_EXEC) {
    return refusal_of_path("only ET_DYN and ET_EXEC can be loaded");
  }
  if (header.type == ET_EXEC && traits.names_executable_by_path) {
    return refusal_of_path("cannot dynamically load executable");
  }
  if (header.segment_size != (is_wide(machine) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr))) {
    return refusal_of_path("ELF file's phentsize not the expected size");
  }
  if (!header.segments_fit(file.size)) {
    return refusal_of_path("cannot read file data");
  }
  if (traits.checks_abi_note && is_for_another_system(file)) {
    return Objection{.reason = "built for another operating system", .skip = true};
  }
  return std::nullopt;
}

std::string_view fault_in_segments(const Traits& traits, const elf::Object& file) {
  for (const elf::Segment& segment : file.segments) {
    const std::uint64_t shift = segment.address - segment.offset;
    if (segment.type != PT_LOAD) {
      continue;
    }
    if (traits.aligns_segments_to_pages) {
      if (shift % kPageSize != 0) {
        return "ELF load command address/offset not page-aligned";
      }
    } else if (segment.alignment % kPageSize != 0) {
      return "ELF load command alignment not page-aligned";
    } else if ((shift & (segment.alignment - 1)) != 0) {
      return "ELF load command address/offset not properly aligned";
    }
  }
  return file.find_segment(PT_LOAD) == nullptr ? "object file has no loadable segments" : "";
}

bool refuses_stack_of(const State& state, const elf::Object& file) {
  if (!state.traits().refuses_executable_stack || state.stack_is_executable ||
      !wants_executable_stack(*state.traits().machine, file)) {
    return false;
  }
  return state.step != 0 || state.tunable("glibc.rtld.execstack") == 0U;
}

std::optional<Objection> judge_mapping_as_glibc(const State& state, const elf::Object& file) {
  if (const std::string_view fault = fault_in_segments(state.traits(), file); !fault.empty()) {
    return Objection{.reason = fault};
  }
  if (file.header.type == ET_EXEC) {
    return Objection{.reason = "cannot dynamically load executable"};
  }
  if (const elf::Segment* dynamic = file.find_segment(PT_DYNAMIC);
      dynamic == nullptr || dynamic->file_size == 0) {
    return Objection{.reason = "object file has no dynamic section"};
  }
  if (!file.is_readable()) {
    return damage(file.damage);
  }
  if (state.traits().refuses_pie && (file.dynamic.flags_1 & DF_1_PIE) != 0) {
    return Objection{.reason = "cannot dynamically load position-independent executable"};
  }
  if (state.step != 0 && (file.dynamic.flags_1 & DF_1_NOOPEN) != 0) {
    return Objection{.reason = "shared object cannot be dlopen()ed"};
  }
  if (refuses_stack_of(state, file)) {
    return Objection{.kind = Problem::Kind::executable_stack,
                     .reason = "cannot enable executable stack as shared object requires",
                     .error = std::errc::invalid_argument};
  }
  return std::nullopt;
}

std::optional<Objection> judge_mapping_as_musl(const Machine& machine, const elf::Object& file) {
  const auto bad_format = [](std::string_view reason) {
    return Objection{.reason = reason, .error = std::errc::executable_format_error};
  };
  if (is_too_short(machine, file)) {
    return bad_format("file too short");
  }
  const RawHeader header(machine, file.start);
  if (header.type != ET_DYN && header.type != ET_EXEC) {
    return bad_format(file.start.starts_with(ELFMAG) ? "not a shared library" : "not an ELF file");
  }
  if (!header.segments_fit(file.size) || file.find_segment(PT_DYNAMIC) == nullptr ||
      file.header.elf_class != machine.elf_class) {
    return file.readability == elf::Readability::not_elf
               ? damage(file.damage)
               : bad_format("no dynamic section that musl can read");
  }
  if (!file.is_readable()) {
    return damage(file.damage);
  }
  // musl maps it all the same, and then fails on its relocations or crashes in its code.
  if (header.machine != machine.number) {
    return damage("built for another machine");
  }
  return std::nullopt;
}

}  // namespace

std::optional<Objection> judge_header(const Traits& traits, const elf::Object& file) {
  if (file.start.empty() && file.readability == elf::Readability::damaged) {
    return damage(file.damage);
  }
  return traits.musl ? std::nullopt : judge_header_as_glibc(traits, file);
}

std::optional<Objection> judge_mapping(const State& state, const elf::Object& file) {
  return state.traits().musl ? judge_mapping_as_musl(*state.traits().machine, file)
                             : judge_mapping_as_glibc(state, file);
}

bool wants_executable_stack(const Machine& machine, const elf::Object& file) {
  const elf::Segment* stack = file.find_segment(PT_GNU_STACK);
  return stack == nullptr ? machine.stack_executable_by_default : (stack->flags & PF_X) != 0;
}

}  // namespace elfcheck::loader
