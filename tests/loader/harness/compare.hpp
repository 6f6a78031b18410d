// Runs one scenario under a real loader and in the simulator, and puts both outcomes in the same words.
#pragma once

#include <string>
#include <string_view>

#include "loader/harness/real_loader.hpp"

namespace elfcheck::test {

struct Comparison {
  /// The probe's transcript: messages, the files after each step in order, and every binding.
  std::string real;
  std::string simulated;
  /// The same for `ldd -r`, which musl has no variable for and secure mode forbids.
  std::string real_trace;
  std::string simulated_trace;
  /// Start-up, a dlopen or a lazy call fails.
  bool fails = false;

  bool agrees() const { return real == simulated && real_trace == simulated_trace; }
  /// The scenario, and the first line that differs with those before it.
  std::string describe_difference(std::string_view scenario) const;
};

Comparison compare(RealLoader& loader, std::string_view scenario);

/// The simulator's name for this machine's processor.
std::string host_cpu();
bool host_is_intel();

}  // namespace elfcheck::test
