#include "archive/read_ahead.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "archive/limits.hpp"

namespace elfcheck::archive {
namespace {

// Several chunks, since each hand-over may cost a wake-up.
constexpr std::size_t kSlotSize = kMiB;

struct Slot {
  std::unique_ptr<char[]> bytes;
  std::size_t size = 0;
};

class ReadAhead final : public Stream {
 public:
  ReadAhead(Stream& source, std::size_t slots)
      : source_(source), free_(slots), thread_([this](const std::stop_token& stop) { produce(stop); }) {}

  std::string_view next() override {
    std::unique_lock lock(mutex_);
    if (lent_.bytes) {
      free_.push_back(std::move(lent_));
      changed_.notify_all();
    }
    changed_.wait(lock, [&] { return !filled_.empty() || ended_; });
    if (!filled_.empty()) {
      lent_ = std::move(filled_.front());
      filled_.pop_front();
      return {lent_.bytes.get(), lent_.size};
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return {};
  }

 private:
  void produce(const std::stop_token& stop) {
    std::exception_ptr failure;
    Slot slot;
    try {
      while (take_free(slot, stop) && fill(slot)) {
        hand_over(std::exchange(slot, {}));
      }
    } catch (...) {
      failure = std::current_exception();
    }
    // What came before a failure comes first, as it would without this thread.
    hand_over(std::move(slot));
    const std::lock_guard lock(mutex_);
    failure_ = failure;
    ended_ = true;
    changed_.notify_all();
  }

  /// The one freed last, so that those which a quick reader never needs are never allocated.
  bool take_free(Slot& slot, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return !free_.empty(); }) || stop.stop_requested()) {
      return false;
    }
    slot = {std::move(free_.back().bytes)};
    free_.pop_back();
    return true;
  }

  /// Says whether there may be more.
  bool fill(Slot& slot) {
    if (!slot.bytes) {
      slot.bytes = std::make_unique_for_overwrite<char[]>(kSlotSize);
    }
    while (slot.size < kSlotSize) {
      const std::size_t count =
          source_.next_into({&slot.bytes[slot.size], std::min(kChunkSize, kSlotSize - slot.size)}).size();
      if (count == 0) {
        return false;
      }
      slot.size += count;
    }
    return true;
  }

  void hand_over(Slot slot) {
    const std::lock_guard lock(mutex_);
    if (slot.size != 0) {
      filled_.push_back(std::move(slot));
      changed_.notify_all();
    }
  }

  Cursor source_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Slot> free_;
  std::deque<Slot> filled_;
  Slot lent_;
  bool ended_ = false;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Stream> read_ahead(Stream& source, std::size_t mebibytes) {
  try {
    return std::make_unique<ReadAhead>(source, mebibytes);
  } catch (const std::system_error&) {
    return std::make_unique<Cursor>(source);  // Under a limit on threads, the caller's does the reading.
  }
}

}  // namespace elfcheck::archive
