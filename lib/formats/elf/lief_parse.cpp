#include "elf/lief_parse.hpp"

#include <LIEF/BinaryStream/VectorStream.hpp>
#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <LIEF/logging.hpp>

#include <algorithm>
#include <mutex>

#include "elf/decoder.hpp"
#include "elf/sections.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::uint64_t kMaxFileSize = std::uint64_t{4} << 30;

// Without sections LIEF counts symbols through the hash table, which it misreads when that is large. So the
// file's own section headers, which the loader ignores, give way to one that states the count.
void replace_section_headers(std::vector<std::uint8_t>& bytes, const Object& checked) {
  constexpr std::uint32_t kDynamicSymbols = 11;
  const bool wide = checked.header.elf_class == 2;
  const auto put = [&](std::size_t offset, std::size_t size, std::uint64_t value) {
    for (std::size_t i = 0; i < size; ++i) {
      const bool little_endian = checked.header.byte_order == 1;
      bytes[offset + (little_endian ? i : size - 1 - i)] = static_cast<std::uint8_t>(value >> (8 * i));
    }
  };
  const std::size_t word = wide ? 8 : 4;
  const std::size_t entry_size = wide ? 64 : 40;
  const std::size_t table = bytes.size();
  bytes.resize(table + 2 * entry_size);
  put(wide ? 40 : 32, word, table);    // e_shoff
  put(wide ? 58 : 46, 2, entry_size);  // e_shentsize
  put(wide ? 60 : 48, 2, 2);           // e_shnum
  put(wide ? 62 : 50, 2, 0);           // e_shstrndx
  put(table + entry_size + 4, 4, kDynamicSymbols);
  put(table + entry_size + 8 + 3 * word, word, checked.symbols().table.symbols.size() * (wide ? 24 : 16));
}

/// LIEF allocates what a size field claims before it looks at the file.
void require_sound_sizes(const File& file, const Object& checked, LiefScope scope) {
  // <elf.h> cannot be included beside LIEF.
  constexpr std::uint32_t kNoContents = 8;
  Decoder decoder(file, checked);
  for (const Segment& segment : checked.segments) {
    decoder.require("a segment", segment.offset, segment.file_size);
  }
  if (scope == LiefScope::loader_tables) {
    return;
  }
  if (!checked.symbols().damage.empty()) {
    throw Damage("the symbols", checked.symbols().damage);
  }
  for (const Section& section : read_sections(decoder)) {
    decoder.require("a section", section.offset, section.type == kNoContents ? 0 : section.size);
  }
}

struct Silence {
  std::mutex mutex;
  int holders = 0;
  LIEF::logging::LEVEL before = LIEF::logging::LEVEL::OFF;
};

Silence& silence() {
  static Silence shared;
  return shared;
}

}  // namespace

LiefSilence::LiefSilence() {
  const std::scoped_lock lock(silence().mutex);
  if (silence().holders++ == 0) {
    silence().before = LIEF::logging::get_level();
    LIEF::logging::set_level(LIEF::logging::LEVEL::OFF);
  }
}

LiefSilence::~LiefSilence() {
  const std::scoped_lock lock(silence().mutex);
  if (--silence().holders == 0) {
    LIEF::logging::set_level(silence().before);
  }
}

std::unique_ptr<LIEF::ELF::Binary> parse_with_lief(const File& file, const Object& checked, LiefScope scope) {
  require_sound_sizes(file, checked, scope);
  if (file.size() > kMaxFileSize) {
    throw Damage("LIEF", "the file is larger than the limit of 4 GiB");
  }
  std::vector<std::uint8_t> bytes;
  bytes.reserve(file.size() + 128);  // Room for replace_section_headers.
  bytes.resize(file.size());
  const auto count = file.read(0, {reinterpret_cast<char*>(bytes.data()), bytes.size()});
  if (!count) {
    throw Damage("LIEF", "needs the whole file: " + describe(count.error()));
  }
  if (*count != checked.size) {
    throw Damage("LIEF", "the file changed size while it was read");
  }

  LIEF::ELF::ParserConfig config;
  config.parse_overlay = false;
  // In damaged notes it loses its place, and allocates what any four bytes say.
  config.parse_notes = false;
  if (scope == LiefScope::loader_tables) {
    replace_section_headers(bytes, checked);
    config.count_mtd = LIEF::ELF::ParserConfig::DYNSYM_COUNT::SECTION;
    config.parse_symtab_symbols = false;
  } else if (Decoder decoder(file, checked); read_sections(decoder).empty()) {
    // LIEF would go on to read section headers whose sizes were not checked. This is e_shoff.
    const std::size_t word = decoder.word_size();
    std::fill_n(&bytes[24 + 2 * word], word, 0);
  }
  try {
    if (auto binary =
            LIEF::ELF::Parser::parse(std::make_unique<LIEF::VectorStream>(std::move(bytes)), config)) {
      return binary;
    }
  } catch (const std::bad_alloc&) {
    throw;  // It is this machine that falls short, not the file.
  } catch (const std::exception& error) {
    throw Damage("LIEF", error.what());
  }
  throw Damage("LIEF", "cannot parse the file");
}

}  // namespace elfcheck::elf
