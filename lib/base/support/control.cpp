#include "support/control.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <exception>
#include <thread>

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

void Control::for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
  std::atomic<std::size_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;

  const auto drain = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        checkpoint();
        work(index);
      } catch (...) {
        const std::lock_guard lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
        next = count;
      }
    }
  };

  {
    std::deque<LargeStackThread> threads;
    for (std::size_t started = 1; started < std::min<std::size_t>(jobs_, count); ++started) {
      try {
        threads.emplace_back(drain);
      } catch (const Shortage&) {
        break;  // Under a limit on threads, those that did start do the work.
      }
    }
    drain();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace elfcheck
