// Files that stand for parts of other files.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::archive {

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
  bool operator==(const Range&) const = default;
};

/// In order, with those that touch or overlap joined and the empty ones dropped.
std::vector<Range> coalesce(std::vector<Range> ranges);

/// One range of `whole` as a file.
std::shared_ptr<const File> slice(std::shared_ptr<const File> whole, Range range);

/// The bytes of the ranges end to end, or nothing if one cannot be read.
std::optional<std::string> pack(const File& file, const std::vector<Range>& ranges);

/// A file of `size` bytes that has only the coalesced `ranges`, which lie end to end in `packed`. A read
/// that reaches outside them answers ENODATA.
std::shared_ptr<const File> partial_file(std::uint64_t size, const std::vector<Range>& ranges,
                                         std::shared_ptr<const File> packed);

}  // namespace elfcheck::archive
