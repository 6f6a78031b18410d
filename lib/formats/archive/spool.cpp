#include "archive/spool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <limits>
#include <utility>

#include "archive/partial_file.hpp"
#include "fs/memory.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {

class Spool::Scratch final : public File {
 public:
  explicit Scratch(std::string directory) : directory_(std::move(directory)) {
    descriptor_ = ::open(directory_.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor_ < 0) {
      // Not every filesystem has O_TMPFILE.
      std::string path = directory_ + "/elfcheck-XXXXXX";
      descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
      if (descriptor_ < 0) {
        fail();
      }
      ::unlink(path.c_str());
    }
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() override { ::close(descriptor_); }

  // It is read through slices, which know their own ends.
  std::uint64_t size() const override { return std::numeric_limits<std::uint64_t>::max(); }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    for (std::size_t filled = 0; filled < buffer.size();) {
      const ssize_t count = ::pread(descriptor_, buffer.data() + filled, buffer.size() - filled,
                                    static_cast<off_t>(offset + filled));
      if (count > 0) {
        filled += static_cast<std::size_t>(count);
      } else if (count == 0 || errno != EINTR) {
        return std::errc::io_error;
      }
    }
    return buffer.size();
  }

  void write(std::uint64_t offset, std::string_view bytes) const {
    for (std::size_t written = 0; written < bytes.size();) {
      const ssize_t count = ::pwrite(descriptor_, bytes.data() + written, bytes.size() - written,
                                     static_cast<off_t>(offset + written));
      if (count >= 0) {
        written += static_cast<std::size_t>(count);
      } else if (errno != EINTR) {
        fail();
      }
    }
  }

 private:
  [[noreturn]] void fail() const {
    const auto error = static_cast<std::errc>(errno);
    throw Shortage("cannot write a scratch file in " + directory_ + ": " + describe(error));
  }

  std::string directory_;
  int descriptor_ = -1;
};

Spool::Spool(std::string directory, const Limits& limits)
    : directory_(directory.empty() ? "/tmp" : std::move(directory)), limits_(limits) {}

bool Spool::reserve_memory(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  const bool fits = size <= limits_.kept_in_memory - in_memory_;
  in_memory_ += fits ? size : 0;
  return fits;
}

std::uint64_t Spool::reserve_scratch(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  if (size > limits_.kept_in_scratch - in_scratch_) {
    throw Failure(
        fmt::format("needs more scratch space than the limit of {} MiB", limits_.kept_in_scratch / kMiB));
  }
  if (!scratch_) {
    scratch_ = std::make_shared<Scratch>(directory_);
  }
  return std::exchange(in_scratch_, in_scratch_ + size);
}

std::shared_ptr<const File> Spool::keep(Cursor& source, std::uint64_t size) {
  if (reserve_memory(size)) {
    std::string bytes(size, '\0');
    source.read(bytes);
    return fs::memory_file(std::move(bytes));
  }
  const Range range{reserve_scratch(size), size};
  std::string chunk;
  for (std::uint64_t offset = range.offset; offset < range.end(); offset += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(kChunkSize, range.end() - offset));
    source.read(chunk);
    scratch_->write(offset, chunk);
  }
  return slice(scratch_, range);
}

std::shared_ptr<const File> Spool::keep(std::string bytes) {
  if (reserve_memory(bytes.size())) {
    return fs::memory_file(std::move(bytes));
  }
  const Range range{reserve_scratch(bytes.size()), bytes.size()};
  scratch_->write(range.offset, bytes);
  return slice(scratch_, range);
}

}  // namespace elfcheck::archive
