// Threads, cancellation and progress for one call of the public API.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "elfcheck/options.hpp"

namespace elfcheck {

class Control {
 public:
  /// One thread, never cancelled.
  Control() = default;
  explicit Control(const Options& options);

  unsigned jobs() const { return jobs_; }

  /// Throws Cancelled once a stop has been requested.
  void checkpoint() const;

  void report(const Progress& progress) const;

  /// Runs work(0) to work(count - 1), begun in that order. If some throw, the exception of the lowest index
  /// is rethrown, so that the error does not depend on the number of threads.
  ///
  /// Calls may be nested. All share jobs() threads, and each takes up those that fall idle while it lasts.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const;

 private:
  class Loop;

  unsigned jobs_ = 1;
  /// How many more threads may work. Below zero for a while if one has been lent and is wanted back.
  std::shared_ptr<std::atomic<int>> idle_ = std::make_shared<std::atomic<int>>(0);
  std::stop_token stop_;
  std::function<void(const Progress&)> progress_;
  std::shared_ptr<std::mutex> progress_mutex_ = std::make_shared<std::mutex>();
};

}  // namespace elfcheck
