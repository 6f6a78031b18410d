#include "loader/machine.hpp"

#include <elf.h>

#include <array>

namespace elfcheck::loader {
namespace {

constexpr std::uint32_t kNoType = Machine::kNoType;
// Not in the <elf.h> of every C library that builds this.
constexpr std::uint32_t kRiscvIndirect = 58;
constexpr std::uint32_t kRiscvDescriptor = 12;

// clang-format off
constexpr std::array<Machine, 7> kMachines{{
    {EM_X86_64, ELFCLASS64, ELFDATA2LSB, "/lib64/ld-linux-x86-64.so.2", "x86_64", "linux-vdso.so.1", "x86_64",
     0x303, true, true, 0, 64,
     {R_X86_64_RELATIVE, R_X86_64_IRELATIVE, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT, R_X86_64_COPY,
      R_X86_64_DTPMOD64, R_X86_64_DTPOFF64, R_X86_64_TLSDESC, R_X86_64_TPOFF64}},
    {EM_AARCH64, ELFCLASS64, ELFDATA2LSB, "/lib/ld-linux-aarch64.so.1", "aarch64", "linux-vdso.so.1", "aarch64",
     0xa03, false, false, 16, 32,
     {R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT, R_AARCH64_COPY,
      R_AARCH64_TLS_DTPMOD, R_AARCH64_TLS_DTPREL, R_AARCH64_TLSDESC, R_AARCH64_TLS_TPREL}},
    {EM_386, ELFCLASS32, ELFDATA2LSB, "/lib/ld-linux.so.2", "i386", "linux-gate.so.1", "i686",
     0x003, true, true, 0, 64,
     {R_386_RELATIVE, R_386_IRELATIVE, R_386_GLOB_DAT, R_386_JMP_SLOT, R_386_COPY,
      R_386_TLS_DTPMOD32, R_386_TLS_DTPOFF32, R_386_TLS_DESC, R_386_TLS_TPOFF, R_386_TLS_TPOFF32}},
    {EM_ARM, ELFCLASS32, ELFDATA2LSB, "/lib/ld-linux-armhf.so.3", "armhf", "linux-vdso.so.1", "v7l",
     0x903, true, false, 8, 32,
     {R_ARM_RELATIVE, R_ARM_IRELATIVE, R_ARM_GLOB_DAT, R_ARM_JUMP_SLOT, R_ARM_COPY,
      R_ARM_TLS_DTPMOD32, R_ARM_TLS_DTPOFF32, R_ARM_TLS_DESC, R_ARM_TLS_TPOFF32}},
    {EM_PPC64, ELFCLASS64, ELFDATA2LSB, "/lib64/ld64.so.2", "powerpc64le", "linux-vdso64.so.1", "",
     0x503, false, false, 0, 32,
     {R_PPC64_RELATIVE, R_PPC64_IRELATIVE, R_PPC64_GLOB_DAT, R_PPC64_JMP_SLOT, R_PPC64_COPY,
      R_PPC64_DTPMOD64, R_PPC64_DTPREL64, kNoType, R_PPC64_TPREL64}},
    {EM_S390, ELFCLASS64, ELFDATA2MSB, "/lib/ld64.so.1", "s390x", "linux-vdso64.so.1", "",
     0x403, true, true, 0, 32,
     {R_390_RELATIVE, R_390_IRELATIVE, R_390_GLOB_DAT, R_390_JMP_SLOT, R_390_COPY,
      R_390_TLS_DTPMOD, R_390_TLS_DTPOFF, kNoType, R_390_TLS_TPOFF}},
    {EM_RISCV, ELFCLASS64, ELFDATA2LSB, "/lib/ld-linux-riscv64-lp64d.so.1", "riscv64", "linux-vdso.so.1", "",
     0x1003, false, false, 0, 32,
     {R_RISCV_RELATIVE, kRiscvIndirect, kNoType, R_RISCV_JUMP_SLOT, R_RISCV_COPY,
      R_RISCV_TLS_DTPMOD64, R_RISCV_TLS_DTPREL64, kRiscvDescriptor, R_RISCV_TLS_TPREL64}},
}};
// clang-format on

}  // namespace

Relocation Machine::classify(std::uint32_t type) const {
  if (type == types.plt) {
    return Relocation::plt;
  }
  if (type == types.got) {
    return Relocation::got;
  }
  if (type == 0 || type == types.relative) {
    return Relocation::none;
  }
  if (type == types.indirect) {
    return Relocation::indirect;
  }
  if (type == types.copy) {
    return Relocation::copy;
  }
  if (type == types.tls_module || type == types.tls_offset) {
    return Relocation::tls_dynamic;
  }
  if (type == types.tls_descriptor) {
    return Relocation::tls_descriptor;
  }
  return type == types.tls_static || type == types.tls_static_negated ? Relocation::tls_static
                                                                      : Relocation::address;
}

bool Machine::is_x86() const { return number == EM_X86_64 || number == EM_386; }
bool Machine::is_x86_64() const { return number == EM_X86_64; }

std::span<const Machine> all_machines() { return kMachines; }

const Machine* find_machine(const elf::Header& header) {
  // It has a loader and cache entries of its own, and the table describes the hard-float ones.
  if (header.machine == EM_ARM && (header.flags & EF_ARM_ABI_FLOAT_SOFT) != 0) {
    return nullptr;
  }
  for (const Machine& machine : kMachines) {
    if (machine.number == header.machine && machine.elf_class == header.elf_class &&
        machine.byte_order == header.byte_order) {
      return &machine;
    }
  }
  return nullptr;
}

}  // namespace elfcheck::loader
