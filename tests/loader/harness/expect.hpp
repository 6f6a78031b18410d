// The one call that a rule's test makes.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "loader/harness/real_loader.hpp"

namespace elfcheck::test {

/// What happened, without the C library's and the probe's own files.
struct Outcome {
  std::string text;

  /// Whether these whole lines come one after another.
  testing::AssertionResult says(std::string_view lines) const;
  testing::AssertionResult mentions(std::string_view part) const;
};

/// Under this machine's loaders.
struct Outcomes {
  Outcome glibc;
  Outcome musl;
};

using LoaderFilter = bool (*)(const RealLoader&);
inline bool any_loader(const RealLoader& /*loader*/) { return true; }
inline bool glibc_only(const RealLoader& loader) { return !loader.traits().musl; }

/// Fails the test unless the simulator agrees with every real loader at hand. A filter leaves out those
/// that would crash.
Outcomes agreed(std::string_view scenario, LoaderFilter filter = any_loader);

}  // namespace elfcheck::test
