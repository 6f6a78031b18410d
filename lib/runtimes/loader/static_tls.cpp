#include "loader/static_tls.hpp"

#include <elf.h>

#include <algorithm>
#include <optional>

namespace elfcheck::loader {
namespace {

// The reserve: this much for each further namespace's C library, as much again for any library, the
// optional share, and a constant that keeps the default total at the 1664 bytes it has always been.
constexpr std::uint64_t kPerNamespace = 144;
constexpr std::uint64_t kConstantShare = 144;
constexpr std::uint64_t kRseqAreaSize = 32;
// Keeps the sums below from overflowing, whatever a file claims.
constexpr std::uint64_t kLargest = std::uint64_t{1} << 40;

std::uint64_t round_up(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

struct Block {
  std::uint64_t size;
  std::uint64_t alignment;
  /// How far past an aligned address the block starts.
  std::uint64_t skew;

  // The distance of the block's far end from the thread pointer, if it follows `used` bytes.
  std::uint64_t end_after(std::uint64_t used, bool below) const {
    const std::uint64_t shift = below ? skew : alignment - skew;
    const std::uint64_t aligned = round_up(used + (below ? size : 0) + shift, alignment) - shift;
    return below ? aligned : aligned + size;
  }
};

std::optional<Block> block_of(const elf::Object* file) {
  const elf::Segment* segment = file == nullptr ? nullptr : file->find_segment(PT_TLS);
  if (segment == nullptr || segment->memory_size == 0) {
    return std::nullopt;
  }
  const std::uint64_t alignment = std::clamp<std::uint64_t>(segment->alignment, 1, kLargest);
  return Block{std::min(segment->memory_size, kLargest), alignment, segment->address % alignment};
}

}  // namespace

void StaticTls::lay_out(const Traits& traits, const std::vector<LoadedObject>& start_up,
                        std::uint64_t namespaces, std::uint64_t optional) {
  below_ = traits.machine->tls_below;
  used_ = traits.machine->tls_start;
  alignment_ = traits.machine->tls_alignment;
  // The largest gap that alignment has left, which later blocks may fill.
  std::uint64_t gap_start = 0;
  std::uint64_t gap_end = 0;
  for (const LoadedObject& object : start_up) {
    const auto block = block_of(object.file);
    if (!block) {
      continue;
    }
    alignment_ = std::max(alignment_, block->alignment);
    if (const std::uint64_t end = block->end_after(gap_start, below_); end <= gap_end) {
      gap_start = end;
      continue;
    }
    const std::uint64_t end = block->end_after(used_, below_);
    if (end - block->size - used_ > gap_end - gap_start) {
      gap_start = used_;
      gap_end = end - block->size;
    }
    used_ = end;
  }
  if (traits.reserves_rseq_area) {
    used_ = Block{kRseqAreaSize, kRseqAreaSize, 0}.end_after(used_, below_);
  }
  optional = std::min(optional, kLargest);
  const std::uint64_t reserve =
      (2 * std::clamp<std::uint64_t>(namespaces, 1, 16) - 1) * kPerNamespace + optional + kConstantShare;
  size_ = round_up(used_ + reserve, below_ ? alignment_ : traits.machine->tls_alignment);
  optional_ = traits.optional_static_tls ? optional : size_;
}

bool StaticTls::place(ObjectId id, const elf::Object& file, bool optional) {
  const auto block = block_of(&file);
  if (!block || std::ranges::find(placed_, id, &Placed::object) != placed_.end()) {
    return true;
  }
  const std::uint64_t end = block->end_after(used_, below_);
  if (block->alignment > alignment_ || end > size_ || (optional && end - used_ > optional_)) {
    return false;
  }
  optional_ -= optional ? end - used_ : 0;
  placed_.push_back({id, below_ ? end - block->size : used_, end});
  used_ = end;
  return true;
}

// The loader has no list of free space: only a run of blocks at the far end comes back.
void StaticTls::release_from(ObjectId first) {
  for (auto placed = placed_.rbegin(); placed != placed_.rend(); ++placed) {
    if (placed->object >= first && placed->far == used_) {
      used_ = placed->near;
    }
  }
  std::erase_if(placed_, [&](const Placed& placed) { return placed.object >= first; });
}

std::vector<ObjectId> StaticTls::placed_objects() const {
  std::vector<ObjectId> objects;
  objects.reserve(placed_.size());
  for (const Placed& placed : placed_) {
    objects.push_back(placed.object);
  }
  return objects;
}

std::uint64_t most_static_tls_for(const elf::Object& file) {
  const std::optional<Block> block = block_of(&file);
  return block ? block->size + block->alignment : 0;
}

}  // namespace elfcheck::loader
