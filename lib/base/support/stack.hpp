// The parsers and evaluators recurse, and their depth limits assume a stack of some megabytes. A thread may
// have far less: musl gives it 128 kB.
#pragma once

#include <pthread.h>

#include <functional>
#include <optional>
#include <utility>

namespace elfcheck {

/// A thread with a large stack, whatever the system's default. The destructor joins it.
class LargeStackThread {
 public:
  /// `work` must not throw. Throws Shortage if the thread cannot be started.
  explicit LargeStackThread(std::function<void()> work);
  LargeStackThread(const LargeStackThread&) = delete;
  LargeStackThread& operator=(const LargeStackThread&) = delete;
  ~LargeStackThread();

 private:
  std::function<void()> work_;
  pthread_t thread_{};
};

/// Runs `work` on this thread if enough of its stack is left, and else on a new one. Exceptions pass through.
void run_on_large_stack(const std::function<void()>& work);

/// The same, for work that returns a value.
template <typename Work>
auto on_large_stack(const Work& work) {
  std::optional<decltype(work())> result;
  run_on_large_stack([&] { result.emplace(work()); });
  return *std::move(result);
}

}  // namespace elfcheck
