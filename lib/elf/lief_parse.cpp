#include "elf/lief_parse.hpp"

#include <LIEF/BinaryStream/VectorStream.hpp>
#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <LIEF/logging.hpp>

#include <algorithm>

#include "elf/decoder.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::uint64_t kMaxFileSize = std::uint64_t{4} << 30;

void remove_section_headers(std::vector<std::uint8_t>& bytes, bool wide) {
  std::fill_n(bytes.begin() + (wide ? 40 : 32), wide ? 8 : 4, 0);  // e_shoff
  std::fill_n(bytes.begin() + (wide ? 60 : 48), 4, 0);             // e_shnum and e_shstrndx
}

}  // namespace

std::unique_ptr<LIEF::ELF::Binary> parse_with_lief(const File& file, const Object& checked, LiefScope scope) {
  // LIEF writes to standard error unless told otherwise, and has only this switch for the whole process.
  [[maybe_unused]] static const bool silenced = (LIEF::logging::disable(), true);

  if (file.size() > kMaxFileSize) {
    throw Damage("LIEF", "the file is larger than the limit of 4 GiB");
  }
  std::vector<std::uint8_t> bytes(file.size());
  const auto count = file.read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  if (!count) {
    throw Damage("LIEF", "needs the whole file: " + describe(count.error()));
  }
  if (*count != checked.size) {
    throw Damage("LIEF", "the file changed size while it was read");
  }

  LIEF::ELF::ParserConfig config;
  config.parse_overlay = false;
  if (scope == LiefScope::loader_tables) {
    remove_section_headers(bytes, checked.header.elf_class == 2);
    config.parse_notes = false;
    config.parse_symtab_symbols = false;
  }
  try {
    if (auto binary =
            LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(bytes)), config)) {
      return binary;
    }
  } catch (const std::exception& error) {
    throw Damage("LIEF", error.what());
  }
  throw Damage("LIEF", "cannot parse the file");
}

}  // namespace elfcheck::elf
