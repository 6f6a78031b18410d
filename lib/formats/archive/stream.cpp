#include "archive/stream.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::archive {
namespace {

class FileStream final : public Stream {
 public:
  explicit FileStream(std::shared_ptr<const File> file)
      : file_(std::move(file)), buffer_(std::min<std::uint64_t>(kChunkSize, file_->size()), '\0') {}

  std::string_view next() override { return next_into(buffer_); }

  std::string_view next_into(std::span<char> room) override {
    const auto count = file_->read(offset_, room);
    if (!count) {
      throw Failure(describe(count.error()));
    }
    offset_ += *count;
    return {room.data(), *count};
  }

 private:
  std::shared_ptr<const File> file_;
  std::string buffer_;
  std::uint64_t offset_ = 0;
};

class DescriptorStream final : public Stream {
 public:
  DescriptorStream(int descriptor, const Control& control) : descriptor_(descriptor), control_(control) {}

  std::string_view next() override {
    constexpr int kMillisecondsBetweenCheckpoints = 100;
    while (!ended_) {
      control_.checkpoint();
      pollfd request{.fd = descriptor_, .events = POLLIN};
      if (::poll(&request, 1, kMillisecondsBetweenCheckpoints) <= 0) {
        continue;
      }
      const ssize_t count = ::read(descriptor_, buffer_.data(), buffer_.size());
      if (count > 0) {
        return {buffer_.data(), static_cast<std::size_t>(count)};
      }
      ended_ = count == 0;
      if (!ended_ && errno != EINTR && errno != EAGAIN) {
        throw Failure(describe(static_cast<std::errc>(errno)));
      }
    }
    return {};
  }

 private:
  int descriptor_;
  const Control& control_;
  std::string buffer_ = std::string(kChunkSize, '\0');
  bool ended_ = false;
};

class ObservedStream final : public Stream {
 public:
  ObservedStream(Stream& source, std::function<void(std::string_view)> observe)
      : source_(source), observe_(std::move(observe)) {}

  std::string_view next() override { return show(source_.next()); }
  std::string_view next_into(std::span<char> room) override { return show(source_.next_into(room)); }

 private:
  std::string_view show(std::string_view chunk) const {
    if (!chunk.empty()) {
      observe_(chunk);
    }
    return chunk;
  }

  Stream& source_;
  std::function<void(std::string_view)> observe_;
};

}  // namespace

std::unique_ptr<Stream> file_stream(std::shared_ptr<const File> file) {
  return std::make_unique<FileStream>(std::move(file));
}

std::unique_ptr<Stream> descriptor_stream(int descriptor, const Control& control) {
  return std::make_unique<DescriptorStream>(descriptor, control);
}

std::unique_ptr<Stream> observed(Stream& source, std::function<void(std::string_view)> observe) {
  return std::make_unique<ObservedStream>(source, std::move(observe));
}

void drain(Stream& stream) {
  while (!stream.next().empty()) {
  }
}

std::string_view Cursor::take(std::uint64_t count) {
  if (pending_.empty()) {
    pending_ = source_.next();
  }
  const std::string_view taken = pending_.substr(0, count);
  pending_.remove_prefix(taken.size());
  position_ += taken.size();
  return taken;
}

std::string_view Cursor::next_into(std::span<char> room) {
  if (pending_.empty()) {
    pending_ = source_.next_into(room);
  }
  const std::string_view taken = pending_.empty() ? pending_ : take(room.size());
  if (taken.data() != room.data()) {
    taken.copy(room.data(), room.size());
  }
  return {room.data(), taken.size()};
}

std::string_view Cursor::peek(std::size_t count) {
  if (pending_.empty()) {
    pending_ = source_.next();
  }
  if (pending_.size() < count) {
    std::string joined(pending_);
    pending_ = {};
    for (std::string_view more; joined.size() < count && !(more = source_.next()).empty();) {
      joined += more;
    }
    joined_ = std::move(joined);
    pending_ = joined_;
  }
  return pending_;
}

std::string_view Cursor::take_some(std::uint64_t count) {
  const std::string_view taken = take(count);
  if (taken.empty()) {
    throw Failure("the data is cut short");
  }
  return taken;
}

void Cursor::read(std::span<char> buffer) {
  while (!buffer.empty()) {
    buffer = buffer.subspan(take_some(buffer.size()).copy(buffer.data(), buffer.size()));
  }
}

void Cursor::skip(std::uint64_t count) {
  while (count != 0) {
    count -= take_some(count).size();
  }
}

}  // namespace elfcheck::archive
