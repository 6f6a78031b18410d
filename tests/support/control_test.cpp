#include "support/control.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <latch>
#include <thread>

#include "support/failure.hpp"

namespace elfcheck {
namespace {

TEST(Control, NestedLoopsDoEachPieceOnceWithinTheNumberOfThreads) {
  constexpr std::size_t kCount = 12;
  for (const unsigned jobs : {1U, 2U, 5U}) {
    const Control control(Options{.jobs = jobs});
    std::vector<std::atomic<int>> done(kCount * kCount);
    std::atomic<unsigned> at_work = 0;
    control.for_each(kCount, [&](std::size_t outer) {
      control.for_each(kCount, [&](std::size_t inner) {
        EXPECT_LE(++at_work, jobs);
        std::this_thread::yield();
        ++done[outer * kCount + inner];
        --at_work;
      });
    });
    EXPECT_TRUE(std::ranges::all_of(done, [](const std::atomic<int>& count) { return count == 1; }));
  }
}

TEST(Control, AThreadThatFallsIdleMakesRoomInALoopThatHasBegun) {
  const Control control(Options{.jobs = 2});
  for (const std::size_t with_loop : {0, 1}) {
    std::latch has_begun(1);
    std::latch both_at_work(2);
    std::array<std::thread::id, 2> threads;
    control.for_each(2, [&](std::size_t outer) {
      if (outer != with_loop) {
        has_begun.wait();
        return;
      }
      control.for_each(2, [&](std::size_t inner) {
        threads.at(inner) = std::this_thread::get_id();
        if (inner == 0) {
          has_begun.count_down();
        }
        both_at_work.arrive_and_wait();
      });
    });
    EXPECT_NE(threads[0], threads[1]);
  }
}

TEST(Control, RethrowsTheFailureOfTheLowestIndex) {
  const auto fail = [] {
    Control(Options{.jobs = 4}).for_each(100, [](std::size_t index) {
      if (index >= 7) {
        throw Failure(std::to_string(index));
      }
    });
  };
  EXPECT_THAT(fail, ::testing::ThrowsMessage<Failure>("7"));
}

}  // namespace
}  // namespace elfcheck
