#include "archive/stream.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::archive {
namespace {

class FileStream final : public Stream {
 public:
  explicit FileStream(std::shared_ptr<const File> file)
      : file_(std::move(file)), buffer_(std::min<std::uint64_t>(kChunkSize, file_->size()), '\0') {}

  std::string_view next() override {
    const auto count = file_->read(offset_, buffer_);
    if (!count) {
      throw Failure(describe(count.error()));
    }
    offset_ += *count;
    return {buffer_.data(), *count};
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

  std::string_view next() override {
    const std::string_view chunk = source_.next();
    if (!chunk.empty()) {
      observe_(chunk);
    }
    return chunk;
  }

 private:
  Stream& source_;
  std::function<void(std::string_view)> observe_;
};

class ReadAhead final : public Stream {
 public:
  explicit ReadAhead(Stream& source)
      : source_(source), thread_([this](const std::stop_token& stop) { produce(stop); }) {}

  std::string_view next() override {
    std::unique_lock lock(mutex_);
    released_ = taken_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return taken_ < filled_ || ended_; });
    if (taken_ < filled_) {
      return slots_[taken_++ % slots_.size()];
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return {};
  }

 private:
  void produce(const std::stop_token& stop) {
    std::exception_ptr failure;
    try {
      while (fill_one(stop)) {
      }
    } catch (...) {
      failure = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
  }

  bool fill_one(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return filled_ - released_ < slots_.size(); })) {
      return false;
    }
    std::string& slot = slots_[filled_ % slots_.size()];
    lock.unlock();
    slot.clear();
    std::string_view chunk;
    // Several chunks to a slot, since each hand-over may cost a wake-up.
    while (slot.size() < 4 * kChunkSize && !(chunk = source_.next()).empty()) {
      slot += chunk;
    }
    lock.lock();
    filled_ += slot.empty() ? 0 : 1;
    changed_.notify_all();
    return !chunk.empty();
  }

  Stream& source_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::array<std::string, 4> slots_;
  std::size_t filled_ = 0;
  std::size_t taken_ = 0;
  std::size_t released_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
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

std::unique_ptr<Stream> read_ahead(Stream& source) {
  try {
    return std::make_unique<ReadAhead>(source);
  } catch (const std::system_error&) {
    return std::make_unique<Cursor>(source);  // Under a limit on threads, the caller's does the reading.
  }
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
