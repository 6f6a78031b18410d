// Where reading stops with an error. Each lies far above real images; docs/images.md lists them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace elfcheck::archive {

inline constexpr std::uint64_t kMiB = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;

struct Limits {
  /// In all layers or wheels together.
  std::size_t entries = 5'000'000;
  std::uint64_t name_bytes = kGiB;
  std::size_t layers = 1000;
  /// Images and indexes that an archive lists.
  std::size_t manifests = 10'000;
  std::size_t index_depth = 8;
  std::size_t json_depth = 64;
  std::uint64_t json_size = 16 * kMiB;
  std::size_t path_depth = 256;
  std::uint64_t file_size = 1024 * kGiB;
  /// A stream may unpack to the allowance plus the ratio times what has been read of it.
  std::uint64_t expansion_allowance = 2 * kGiB;
  std::uint64_t expansion_ratio = 200;
  /// What is kept of the files goes to memory first and then to a scratch file.
  std::uint64_t kept_in_memory = 160 * kMiB;
  std::uint64_t kept_in_scratch = 64 * kGiB;
  /// An ELF file is held an eighth from its start and as much from later segments, within these bounds.
  std::uint64_t smallest_window = 32 * kMiB;
  std::uint64_t largest_window = 128 * kMiB;
};

}  // namespace elfcheck::archive
