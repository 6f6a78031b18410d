#include "support/control.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "support/failure.hpp"
#include "support/stack.hpp"

namespace elfcheck {
namespace {

constexpr unsigned kMaxJobs = 256;

// The affinity mask, unlike the machine's core count, respects a container's CPU set.
unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<unsigned>(CPU_COUNT(&cores));
  }
  return std::thread::hardware_concurrency();
}

}  // namespace

Control::Control(const Options& options)
    : jobs_(std::clamp(options.jobs == 0 ? usable_cores() : options.jobs, 1U, kMaxJobs)),
      idle_(std::make_shared<std::atomic<int>>(jobs_ - 1)),
      stop_(options.stop),
      progress_(options.progress) {}

void Control::checkpoint() const {
  if (stop_.stop_requested()) {
    throw Cancelled();
  }
}

void Control::report(const Progress& progress) const {
  if (progress_) {
    const std::lock_guard lock(*progress_mutex_);
    progress_(progress);
  }
}

class Control::Loop {
 public:
  Loop(const Control& control, std::size_t count, const std::function<void(std::size_t)>& work)
      : control_(control), idle_(*control.idle_), count_(count), work_(work), failed_index_(count) {}

  void run() {
    drain();
    join_helpers();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  void drain() {
    for (std::size_t index = next_++; index < count_; index = next_++) {
      try {
        control_.checkpoint();
        if (next_ < count_ && idle_ > 0) {
          start_helper();
        }
        work_(index);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (index < failed_index_) {
          failed_index_ = index;
          failure_ = std::current_exception();
        }
        next_ = count_;
      }
    }
  }

  /// It starts the next one itself, if there is work and room for more.
  void start_helper() {
    const std::lock_guard lock(mutex_);
    if (--idle_ < 0 || is_short_of_threads_) {
      ++idle_;
      return;
    }
    try {
      helpers_.push_back(std::make_unique<LargeStackThread>([this] {
        drain();
        ++idle_;
      }));
    } catch (const Shortage&) {
      // Under a limit on threads, those that did start do the work.
      is_short_of_threads_ = true;
      ++idle_;
    }
  }

  std::unique_ptr<LargeStackThread> take_helper() {
    const std::lock_guard lock(mutex_);
    if (helpers_.empty()) {
      return nullptr;
    }
    std::unique_ptr<LargeStackThread> helper = std::move(helpers_.back());
    helpers_.pop_back();
    return helper;
  }

  /// A loop within the helper's last piece of work may use this thread's place meanwhile.
  void join_helpers() {
    while (std::unique_ptr<LargeStackThread> helper = take_helper()) {
      ++idle_;
      helper.reset();
      --idle_;
    }
  }

  const Control& control_;
  std::atomic<int>& idle_;
  const std::size_t count_;
  const std::function<void(std::size_t)>& work_;
  std::atomic<std::size_t> next_ = 0;

  /// Guards all below.
  std::mutex mutex_;
  std::vector<std::unique_ptr<LargeStackThread>> helpers_;
  bool is_short_of_threads_ = false;
  std::exception_ptr failure_;
  std::size_t failed_index_;
};

void Control::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  Loop(*this, count, work).run();
}

}  // namespace elfcheck
