#include "archive/reading.hpp"

#include <fmt/core.h>

#include <utility>

#include "support/failure.hpp"

namespace elfcheck::archive {

Reading::Reading(ReadOptions options, const Control& control)
    : options_(std::move(options)), control_(control), spool_(options_.scratch_directory, options_.limits) {}

void Reading::count_entry(std::size_t name_size) {
  control_.checkpoint();
  if (++entries_ > limits().entries) {
    throw Failure(fmt::format("more entries than the limit of {}", limits().entries));
  }
  name_bytes_ += name_size;
  if (name_bytes_ > limits().name_bytes) {
    throw Failure(
        fmt::format("the names of the entries exceed the limit of {} MiB", limits().name_bytes / kMiB));
  }
}

void Reading::begin(std::string stage, std::uint64_t total) {
  progress_ = {.stage = std::move(stage), .total = total, .bytes = true};
}

void Reading::advance(std::uint64_t bytes) {
  constexpr std::uint64_t kStep = 8 * kMiB;
  control_.checkpoint();
  const std::lock_guard lock(progress_mutex_);
  const std::uint64_t before = std::exchange(progress_.done, progress_.done + bytes);
  if (before / kStep != progress_.done / kStep || progress_.done == progress_.total) {
    control_.report(progress_);
  }
}

}  // namespace elfcheck::archive
