// What differs between processors: relocation numbers, the loader's usual name, and the TLS layout.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "elf/object.hpp"

namespace elfcheck::loader {

enum class Relocation : std::uint8_t {
  /// Looks nothing up.
  none,
  /// Calls a resolver in its own object.
  indirect,
  address,
  got,
  plt,
  copy,
  tls_dynamic,
  tls_descriptor,
  /// The initial-exec model, which needs the definer's block in static TLS.
  tls_static,
};

struct Machine {
  static constexpr std::uint32_t kNoType = ~0U;

  /// The machine's own numbers.
  struct Types {
    std::uint32_t relative, indirect, got, plt, copy, tls_module, tls_offset, tls_descriptor, tls_static;
    std::uint32_t tls_static_negated = kNoType;
  };

  std::uint16_t number;
  std::uint8_t elf_class;
  std::uint8_t byte_order;
  std::string_view glibc_interpreter;
  /// As in ld-musl-NAME.so.1.
  std::string_view musl_name;
  std::string_view vdso;
  /// AT_PLATFORM, or empty where the kernel gives none or it names a model.
  std::string_view platform;
  /// The flags of this machine's entries in ld.so.cache.
  std::uint32_t cache_flags;
  /// An object without PT_GNU_STACK asks for an executable stack.
  bool stack_executable_by_default;
  /// TLS blocks lie below the thread pointer. Otherwise they follow a control block of `tls_start` bytes.
  bool tls_below;
  std::uint32_t tls_start;
  std::uint32_t tls_alignment;
  Types types;

  Relocation classify(std::uint32_t type) const;
  bool is_x86() const;
  bool is_x86_64() const;
};

std::span<const Machine> all_machines();
/// Null for a machine that is not simulated.
const Machine* find_machine(const elf::Header& header);

}  // namespace elfcheck::loader
