// The section headers, which the loader ignores, and what is learnt from them.
#pragma once

#include <string>
#include <vector>

#include "elf/decoder.hpp"
#include "fs/summary.hpp"

namespace elfcheck::elf {

struct Section {
  std::string name;
  std::uint32_t type = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t link = 0;
  std::uint64_t alignment = 0;
};

/// Empty for a file that has none. Throws Damage.
std::vector<Section> read_sections(Decoder& decoder);

/// The hashes of the definitions that only the static symbol table has. It is empty for a stripped file, and
/// for one with more than 8 MiB of names.
const fs::Summariser& private_symbols_summariser();
bool has_private_symbol(std::string_view summary, std::string_view name);

}  // namespace elfcheck::elf
