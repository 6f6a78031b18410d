// Checked access to the bytes of an ELF file, in its own class and byte order.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "elf/object.hpp"

namespace elfcheck::elf {

/// No table of a real file comes near this, and a sparse file could otherwise claim any amount of memory.
inline constexpr std::uint64_t kMaxTableSize = std::uint64_t{1} << 30;

/// Thrown inside the readers, and stored in the Object at their edge.
class Damage : public std::runtime_error {
 public:
  Damage(std::string_view table, std::string_view cause)
      : std::runtime_error(std::string(table) + ": " + std::string(cause)) {}
};

/// Takes fields one after another from bytes whose size the caller has checked.
class Fields {
 public:
  Fields(std::string_view bytes, const Header& header);

  std::uint8_t u8() { return take<std::uint8_t>(); }
  std::uint16_t u16() { return swap_ ? __builtin_bswap16(take<std::uint16_t>()) : take<std::uint16_t>(); }
  std::uint32_t u32() { return swap_ ? __builtin_bswap32(take<std::uint32_t>()) : take<std::uint32_t>(); }
  std::uint64_t u64() { return swap_ ? __builtin_bswap64(take<std::uint64_t>()) : take<std::uint64_t>(); }
  /// An address or size: 4 or 8 bytes, after the class.
  std::uint64_t word() { return wide_ ? u64() : u32(); }

  std::size_t remaining() const { return bytes_.size(); }
  bool is_native() const { return !swap_; }

 private:
  template <typename T>
  T take() {
    if (bytes_.size() < sizeof(T)) {
      throw Damage("a table", "ends inside an entry");
    }
    T value;
    std::memcpy(&value, &bytes_.front(), sizeof value);
    bytes_.remove_prefix(sizeof value);
    return value;
  }

  std::string_view bytes_;
  bool swap_;
  bool wide_;
};

struct RawNote {
  /// With its closing NUL.
  std::string_view name;
  std::uint32_t type = 0;
  std::string_view description;
};

/// Takes the first note off `notes`. Nothing if it is not whole.
std::optional<RawNote> take_note(std::string_view& notes, const Header& header, std::uint64_t alignment);

/// Each method takes the name of the table, for the Damage that it may throw.
class Decoder {
 public:
  /// The object's header and segments are consulted as they get filled in.
  Decoder(const File& file, const Outline& outline) : file_(file), outline_(outline) {}

  const Header& header() const { return outline_.header; }
  std::uint64_t file_size() const { return file_.size(); }
  std::size_t word_size() const;

  std::uint64_t offset_of(std::string_view table, std::uint64_t address) const;
  /// Call before allocating room for a table.
  void require(std::string_view table, std::uint64_t offset, std::uint64_t size) const;
  void read_into(std::string_view table, std::uint64_t offset, std::span<char> buffer) const;

  /// These are valid until the next call. Small reads near each other cost one read of the file.
  std::string_view bytes(std::string_view table, std::uint64_t offset, std::uint64_t size);
  Fields fields(std::string_view table, std::uint64_t offset, std::uint64_t size) {
    return {bytes(table, offset, size), header()};
  }
  std::string c_string(std::string_view table, std::uint64_t offset);

 private:
  const File& file_;
  const Outline& outline_;
  std::uint64_t window_offset_ = 0;
  std::string window_;
};

}  // namespace elfcheck::elf
