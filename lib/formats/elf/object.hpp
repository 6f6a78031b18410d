// One ELF file as the loader sees it, whatever its class and byte order. Immutable, and shared by all
// simulations. Constants are those of <elf.h>.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "elf/symbol_table.hpp"
#include "elfcheck/filesystem.hpp"

namespace elfcheck::elf {

struct Header {
  std::uint8_t elf_class = 0;
  std::uint8_t byte_order = 0;
  std::uint8_t os_abi = 0;
  std::uint8_t abi_version = 0;
  std::uint16_t type = 0;
  std::uint16_t machine = 0;
  std::uint32_t flags = 0;
  std::uint64_t entry = 0;

  bool operator==(const Header&) const = default;
  bool same_machine(const Header& other) const {
    return elf_class == other.elf_class && byte_order == other.byte_order && machine == other.machine;
  }
};

struct Segment {
  std::uint32_t type = 0;
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t address = 0;
  std::uint64_t file_size = 0;
  std::uint64_t memory_size = 0;
  std::uint64_t alignment = 0;

  bool operator==(const Segment&) const = default;
};

/// DT_NEEDED, DT_FILTER or DT_AUXILIARY, which the loader takes in one pass.
struct Dependency {
  std::int64_t tag = 0;
  std::string name;

  bool operator==(const Dependency&) const = default;
};

struct Dynamic {
  /// There is a PT_DYNAMIC with contents.
  bool present = false;
  std::optional<std::string> soname;
  std::vector<Dependency> dependencies;
  /// Both as written, although the loader ignores RPATH beside a RUNPATH.
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  /// DT_FLAGS, with DT_BIND_NOW and DT_SYMBOLIC folded in.
  std::uint64_t flags = 0;
  std::uint64_t flags_1 = 0;
  bool has_relr = false;
  bool has_versym = false;

  bool operator==(const Dynamic&) const = default;
};

/// A Verdef with its first name, or a Vernaux.
struct Version {
  std::string name;
  std::uint32_t hash = 0;
  std::uint16_t flags = 0;
  /// As stored, so with the hidden bit if the file sets it.
  std::uint16_t index = 0;

  bool operator==(const Version&) const = default;
};

struct VersionNeed {
  std::string file;
  std::vector<Version> versions;

  bool operator==(const VersionNeed&) const = default;
};

struct Note {
  std::string owner;
  std::uint32_t type = 0;
  std::string description;

  bool operator==(const Note&) const = default;
};

/// All that is read when a file is opened: enough to search and to check versions.
struct Outline {
  Header header;
  std::vector<Segment> segments;
  std::optional<std::string> interpreter;
  Dynamic dynamic;
  std::vector<Version> version_definitions;
  std::vector<VersionNeed> version_needs;
  /// From the PT_NOTE segments.
  std::vector<Note> notes;

  bool operator==(const Outline&) const = default;

  const Segment* find_segment(std::uint32_t type) const;
  /// Where the bytes at a virtual address lie in the file.
  std::optional<std::uint64_t> file_offset(std::uint64_t address) const;
};

enum class Readability {
  readable,
  /// No ELF magic. Only size and start are set.
  not_elf,
  /// The outline holds what was read before the damage.
  damaged,
};

/// The symbol table, or why there is none.
struct Symbols {
  SymbolTable table;
  /// Empty if the table is whole. Otherwise the table is empty.
  std::string damage;
};

class Object : public Outline {
 public:
  static constexpr std::size_t kStartSize = 64;

  std::uint64_t size = 0;
  /// The first kStartSize bytes or fewer, by which a loader judges a candidate.
  std::string start;
  Readability readability = Readability::readable;
  /// What is damaged: the table and the cause.
  std::string damage;
  /// Set by the reader, and called at most once.
  std::function<Symbols()> read_symbols;

  bool is_readable() const { return readability == Readability::readable; }
  /// Read on first use, as a listing of libraries needs none of it.
  const Symbols& symbols() const;

  /// The definition or need with this DT_VERSYM index, and for a need the file that it names.
  const Version* version_at(std::uint16_t index, const std::string** file = nullptr) const;
  /// Meant to be started, not loaded. A library that can also be run, such as libc, is not a program.
  bool is_program() const;
  bool is_shared_library() const;

 private:
  mutable std::once_flag symbols_read_;
  mutable Symbols symbols_;
};

/// Such as "x86-64" or "AArch64".
std::string machine_name(const Header& header);

}  // namespace elfcheck::elf
