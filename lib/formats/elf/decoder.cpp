#include "elf/decoder.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fs/excerpt.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::uint64_t kWindowSize = 2048;
constexpr std::size_t kMaxStringSize = std::size_t{1} << 20;

}  // namespace

Fields::Fields(std::string_view bytes, const Header& header)
    : bytes_(bytes),
      swap_((header.byte_order == ELFDATA2LSB) != (std::endian::native == std::endian::little)),
      wide_(header.elf_class == ELFCLASS64) {}

std::size_t Decoder::word_size() const { return header().elf_class == ELFCLASS64 ? 8 : 4; }

std::uint64_t Decoder::offset_of(std::string_view table, std::uint64_t address) const {
  const auto offset = outline_.file_offset(address);
  if (!offset) {
    throw Damage(table, fmt::format("address {:#x} lies in no segment", address));
  }
  return *offset;
}

void Decoder::require(std::string_view table, std::uint64_t offset, std::uint64_t size) const {
  if (offset > file_.size() || size > file_.size() - offset) {
    throw Damage(table, fmt::format("{} bytes at offset {:#x} reach past the end of the file", size, offset));
  }
  if (size > kMaxTableSize) {
    throw Damage(table, "larger than the limit of 1 GiB");
  }
}

void Decoder::read_into(std::string_view table, std::uint64_t offset, std::span<char> buffer) const {
  require(table, offset, buffer.size());
  if (buffer.empty()) {
    return;
  }
  const auto count = file_.read(offset, buffer);
  if (!count) {
    throw Damage(table, "cannot be read: " + describe(count.error()));
  }
  if (*count != buffer.size()) {
    throw Damage(table, "the file shrank while it was read");
  }
}

std::string_view Decoder::bytes(std::string_view table, std::uint64_t offset, std::uint64_t size) {
  require(table, offset, size);
  if (offset < window_offset_ || offset + size > window_offset_ + window_.size()) {
    window_offset_ = offset;
    // A snapshot would keep what is read ahead, and a program's data lies right after its tables.
    const bool reads_ahead = dynamic_cast<const fs::SnapshotFile*>(&file_) == nullptr;
    window_.resize(reads_ahead ? std::min(std::max(size, kWindowSize), file_.size() - offset) : size);
    // A file that holds only its tables may refuse the bytes beyond one.
    if (const auto count = file_.read(offset, window_); !count || *count != window_.size()) {
      std::string exact(size, '\0');
      window_.clear();
      read_into(table, offset, exact);
      window_ = std::move(exact);
    }
  }
  return std::string_view(window_).substr(offset - window_offset_, size);
}

std::string Decoder::c_string(std::string_view table, std::uint64_t offset) {
  std::string text;
  while (text.size() < kMaxStringSize) {
    const std::uint64_t position = offset + text.size();
    bytes(table, position, 1);
    const std::string_view rest = std::string_view(window_).substr(position - window_offset_);
    const std::size_t end = rest.find('\0');
    text += rest.substr(0, end);
    if (end != std::string_view::npos) {
      return text;
    }
  }
  throw Damage(table, "a name is longer than the limit of 1 MiB");
}

std::optional<RawNote> take_note(std::string_view& notes, const Header& header, std::uint64_t alignment) {
  if (notes.size() < sizeof(Elf32_Nhdr)) {
    return std::nullopt;
  }
  const std::uint64_t unit = alignment == 8 ? 8 : 4;
  const auto aligned = [&](std::uint64_t size) { return (size + unit - 1) / unit * unit; };
  Fields head(notes, header);
  const std::uint64_t name_size = head.u32();
  const std::uint64_t description_size = head.u32();
  const std::uint64_t description_at = aligned(sizeof(Elf32_Nhdr) + name_size);
  if (description_at + description_size > notes.size()) {
    return std::nullopt;
  }
  const RawNote note{notes.substr(sizeof(Elf32_Nhdr), name_size), head.u32(),
                     notes.substr(description_at, description_size)};
  notes.remove_prefix(std::min<std::uint64_t>(notes.size(), aligned(description_at + description_size)));
  return note;
}

}  // namespace elfcheck::elf
