// A file's addresses as its code sees them, read on demand.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "elf/decoder.hpp"

namespace elfcheck::machine_code {

using Address = std::uint64_t;

struct Span {
  Address begin = 0;
  Address end = 0;

  bool holds(Address address) const { return address >= begin && address < end; }
};

/// Its methods throw elf::Damage for bytes that cannot be read.
class Program {
 public:
  /// The address of an imported function is this plus the number of its symbol.
  static constexpr Address kImports = 0x7e00'0000'0000;

  Program(const File& file, const elf::Object& object);

  const File& file() const { return file_; }
  const elf::Object& object() const { return object_; }
  bool is_x86() const;

  /// Up to `count`; none if no segment of the file has the address. Valid until the next call.
  std::string_view bytes_at(Address address, std::size_t count);
  /// As the loader leaves it. Nothing for what the program may have changed since, but for an address.
  std::optional<std::uint64_t> constant_at(Address address, std::size_t size);
  bool is_code(Address address) const;
  /// For a string, which is taken as it stands even if it could be changed.
  std::optional<char> character_at(Address address);

  /// Empty unless the address stands for an imported function.
  std::string_view import_at(Address address) const;
  /// The places that the loader fills with the function's address.
  std::vector<Address> slots_of(std::string_view function) const;
  std::vector<Address> slots_of(Address function) const;
  /// The most that the PLT can take.
  std::uint64_t stubs_size() const { return 48 * plt_entries_ + (std::uint64_t{256} << 10); }

  /// From .eh_frame_hdr, so it ends where the next one begins.
  Span function_around(Address address);
  /// Where the functions of a segment lie. Older linkers put the tables and all constants beside them.
  Span code_within(const elf::Segment& segment);

 private:
  struct Relocated {
    Address place = 0;
    std::uint64_t value = 0;
  };

  const elf::Segment* segment_at(Address address) const;
  void read_relocations(Address table, std::uint64_t size);
  std::optional<std::uint64_t> relative_at(Address address);
  std::optional<std::uint64_t> search_relatives(Address address);
  std::uint64_t number_at(Address address, std::size_t size);
  /// The entries of .eh_frame_hdr.
  std::uint64_t function_count();
  Address function_start(std::uint64_t index);

  const File& file_;
  const elf::Object& object_;
  elf::Decoder decoder_;
  std::unordered_map<std::uint64_t, std::string> pages_;
  std::string joined_;
  /// The sorted run of relative relocations, which is searched in the file, and all others by their places.
  Span relatives_;
  std::vector<Relocated> relocated_;
  /// What has been found for a place in the sorted run.
  std::unordered_map<Address, std::optional<std::uint64_t>> known_relatives_;
  std::size_t plt_entries_ = 0;
};

}  // namespace elfcheck::machine_code
