#include "support/control.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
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

/// One call of for_each. Any number of threads may drain it.
class Control::Loop {
 public:
  Loop(const Control& control, std::size_t count, const std::function<void(std::size_t)>& work)
      : control_(control), count_(count), work_(work), failed_index_(count) {}

  /// Beyond what its threads are about to begin.
  bool has_spare_work() const { return next_ + arriving_ < count_; }
  void expect_thread() { ++arriving_; }
  void forget_thread() { --arriving_; }

  void drain() {
    std::size_t index = next_++;
    // This thread has taken its first piece, and so no longer counts as arriving.
    forget_thread();
    for (; index < count_; index = next_++) {
      try {
        control_.checkpoint();
        work_(index);
      } catch (...) {
        const std::lock_guard lock(failure_mutex_);
        if (index < failed_index_) {
          failed_index_ = index;
          failure_ = std::current_exception();
        }
        next_ = count_;
      }
    }
  }

  void rethrow() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  const Control& control_;
  const std::size_t count_;
  const std::function<void(std::size_t)>& work_;
  std::atomic<std::size_t> next_ = 0;
  /// The caller's own is the first.
  std::atomic<std::size_t> arriving_ = 1;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
  std::size_t failed_index_;
};

/// Starts a thread for a loop whenever there is room for one. A thread that waits does no other loop's work
/// itself, since that work might need a lock which it holds.
class Control::Workers {
 public:
  explicit Workers(unsigned jobs) : room_(jobs - 1) {}

  void run(Loop& loop) {
    Team team{loop};
    {
      const std::lock_guard lock(mutex_);
      open_.push_back(&team);
      start_helpers();
    }
    work_in(team);
    team.helpers.clear();
  }

 private:
  struct Team {
    Loop& loop;
    /// With the thread that called for_each.
    std::size_t at_work = 1;
    std::deque<LargeStackThread> helpers;
  };

  /// The last thread to finish leaves its room to the caller, which goes on then.
  void work_in(Team& team) {
    team.loop.drain();
    const std::lock_guard lock(mutex_);
    std::erase(open_, &team);
    if (--team.at_work != 0) {
      ++room_;
      start_helpers();
    }
  }

  /// The outermost loops first, as their pieces of work are the largest.
  void start_helpers() {
    for (Team* team : open_) {
      for (; room_ > 0 && team->loop.has_spare_work(); --room_, ++team->at_work) {
        team->loop.expect_thread();
        try {
          team->helpers.emplace_back([this, team] { work_in(*team); });
        } catch (const std::exception&) {
          // Under a limit on threads or memory, those that did start do the work.
          team->loop.forget_thread();
          return;
        }
      }
    }
  }

  std::mutex mutex_;
  /// For more threads.
  unsigned room_;
  /// Those whose loops may have work that has not been begun.
  std::vector<Team*> open_;
};

Control::Control(const Options& options)
    : jobs_(std::clamp(options.jobs == 0 ? usable_cores() : options.jobs, 1U, kMaxJobs)),
      workers_(jobs_ > 1 ? std::make_shared<Workers>(jobs_) : nullptr),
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
  Loop loop(*this, count, work);
  if (workers_ && count > 1) {
    workers_->run(loop);
  } else {
    loop.drain();
  }
  loop.rethrow();
}

}  // namespace elfcheck
