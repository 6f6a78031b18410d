// Threads, cancellation and progress for one call of the public API.
#pragma once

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
  class Workers;

  unsigned jobs_ = 1;
  /// Null for one thread.
  std::shared_ptr<Workers> workers_;
  std::stop_token stop_;
  std::function<void(const Progress&)> progress_;
  std::shared_ptr<std::mutex> progress_mutex_ = std::make_shared<std::mutex>();
};

}  // namespace elfcheck
