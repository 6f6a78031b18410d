#include "archive/partial_file.hpp"

#include <algorithm>
#include <utility>

namespace elfcheck::archive {
namespace {

std::span<char> within_size(std::span<char> buffer, std::uint64_t offset, std::uint64_t size) {
  return buffer.first(offset < size ? std::min<std::uint64_t>(buffer.size(), size - offset) : 0);
}

class Slice final : public File {
 public:
  Slice(std::shared_ptr<const File> whole, Range range) : whole_(std::move(whole)), range_(range) {}

  std::uint64_t size() const override { return range_.size; }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    buffer = within_size(buffer, offset, range_.size);
    return buffer.empty() ? 0 : whole_->read(range_.offset + offset, buffer);
  }

 private:
  std::shared_ptr<const File> whole_;
  Range range_;
};

class PartialFile final : public File {
 public:
  PartialFile(std::uint64_t size, const std::vector<Range>& ranges, std::shared_ptr<const File> packed)
      : size_(size), packed_(std::move(packed)) {
    std::uint64_t position = 0;
    pieces_.reserve(ranges.size());
    for (const Range& range : ranges) {
      pieces_.push_back({range, position});
      position += range.size;
    }
  }

  std::uint64_t size() const override { return size_; }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    buffer = within_size(buffer, offset, size_);
    if (buffer.empty()) {
      return 0;
    }
    const auto piece = std::partition_point(pieces_.begin(), pieces_.end(),
                                            [&](const Piece& one) { return one.range.end() <= offset; });
    if (piece == pieces_.end() || piece->range.offset > offset ||
        piece->range.end() < offset + buffer.size()) {
      return std::errc::no_message_available;
    }
    return packed_->read(piece->position + (offset - piece->range.offset), buffer);
  }

 private:
  struct Piece {
    Range range;
    std::uint64_t position;
  };

  std::uint64_t size_;
  std::vector<Piece> pieces_;
  std::shared_ptr<const File> packed_;
};

}  // namespace

std::vector<Range> coalesce(std::vector<Range> ranges) {
  std::ranges::sort(ranges, {}, &Range::offset);
  std::vector<Range> joined;
  for (const Range& range : ranges) {
    if (!joined.empty() && range.offset <= joined.back().end()) {
      joined.back().size = std::max(joined.back().end(), range.end()) - joined.back().offset;
    } else if (range.size != 0) {
      joined.push_back(range);
    }
  }
  return joined;
}

std::shared_ptr<const File> slice(std::shared_ptr<const File> whole, Range range) {
  return std::make_shared<Slice>(std::move(whole), range);
}

std::optional<std::string> pack(const File& file, const std::vector<Range>& ranges) {
  std::uint64_t total = 0;
  for (const Range& range : ranges) {
    total += range.size;
  }
  std::string packed(total, '\0');
  std::span<char> rest = packed;
  for (const Range& range : ranges) {
    if (const auto count = file.read(range.offset, rest.first(range.size)); !count || *count != range.size) {
      return std::nullopt;
    }
    rest = rest.subspan(range.size);
  }
  return packed;
}

std::shared_ptr<const File> partial_file(std::uint64_t size, const std::vector<Range>& ranges,
                                         std::shared_ptr<const File> packed) {
  return std::make_shared<PartialFile>(size, ranges, std::move(packed));
}

}  // namespace elfcheck::archive
