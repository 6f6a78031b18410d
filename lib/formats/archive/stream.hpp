// Bytes that are read once, from start to end. A stream that wraps another must not outlive it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "elfcheck/filesystem.hpp"
#include "support/control.hpp"

namespace elfcheck::archive {

/// Small enough to stay in a core's cache between the stages that handle it.
inline constexpr std::size_t kChunkSize = std::size_t{256} << 10;

class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// Valid until the next call. Empty at the end, however often it is called. Throws Failure.
  virtual std::string_view next() = 0;
  /// The same, but a stream that writes its bytes writes them to `room`, which saves a copy. `room` is not
  /// empty.
  virtual std::string_view next_into(std::span<char> /*room*/) { return next(); }
};

std::unique_ptr<Stream> file_stream(std::shared_ptr<const File> file);
/// Leaves the descriptor open. A stop request ends the wait for a silent writer.
std::unique_ptr<Stream> descriptor_stream(int descriptor, const Control& control);
/// Shows each chunk to `observe` on its way.
std::unique_ptr<Stream> observed(Stream& source, std::function<void(std::string_view)> observe);

void drain(Stream& stream);

/// Reads by count instead of by chunk.
class Cursor final : public Stream {
 public:
  explicit Cursor(Stream& source) : source_(source) {}

  std::string_view next() override { return take(std::string_view::npos); }
  /// The bytes are always at the start of `room`.
  std::string_view next_into(std::span<char> room) override;
  /// At most `count` bytes, and none only at the end.
  std::string_view take(std::uint64_t count);
  /// The next `count` bytes or more without consuming them; fewer only at the end.
  std::string_view peek(std::size_t count);
  /// These throw Failure if the stream ends first.
  std::string_view take_some(std::uint64_t count);
  void read(std::span<char> buffer);
  void skip(std::uint64_t count);

  std::uint64_t position() const { return position_; }

 private:
  Stream& source_;
  std::string_view pending_;
  std::string joined_;
  std::uint64_t position_ = 0;
};

}  // namespace elfcheck::archive
