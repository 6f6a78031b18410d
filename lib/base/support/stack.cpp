#include "support/stack.hpp"

#include <cstdint>
#include <exception>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck {
namespace {

// Linux's usual limit for a main thread. Pages that are never touched cost nothing.
constexpr std::size_t kStackSize = std::size_t{8} << 20;
constexpr std::size_t kLeastFreeStack = kStackSize / 2;

struct StackBounds {
  std::uintptr_t low = 0;
  std::uintptr_t high = 0;
};

/// Empty if the C library cannot tell.
StackBounds find_stack_bounds() {
  pthread_attr_t attributes;
  if (::pthread_getattr_np(::pthread_self(), &attributes) != 0) {
    return {};
  }
  void* low = nullptr;
  std::size_t size = 0;
  ::pthread_attr_getstack(&attributes, &low, &size);
  ::pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(low), reinterpret_cast<std::uintptr_t>(low) + size};
}

bool has_large_stack() {
  thread_local const StackBounds bounds = find_stack_bounds();
  // A coroutine's frame lies outside its thread's stack, and nothing tells how much room it has.
  const auto frame = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return frame < bounds.high && frame > bounds.low + kLeastFreeStack;
}

void* start_thread(void* work) {
  (*static_cast<std::function<void()>*>(work))();
  return nullptr;
}

}  // namespace

LargeStackThread::LargeStackThread(std::function<void()> work) : work_(std::move(work)) {
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackSize);
  const int error = ::pthread_create(&thread_, &attributes, start_thread, &work_);
  ::pthread_attr_destroy(&attributes);
  if (error != 0) {
    throw Shortage("cannot start a thread: " + describe(static_cast<std::errc>(error)));
  }
}

LargeStackThread::~LargeStackThread() { ::pthread_join(thread_, nullptr); }

void run_on_large_stack(const std::function<void()>& work) {
  if (has_large_stack()) {
    work();
    return;
  }
  std::exception_ptr thrown;
  {
    const LargeStackThread thread([&] {
      try {
        work();
      } catch (...) {
        thrown = std::current_exception();
      }
    });
  }
  if (thrown) {
    std::rethrow_exception(thrown);
  }
}

}  // namespace elfcheck
