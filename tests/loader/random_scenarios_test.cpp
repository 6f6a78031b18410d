// The simulator against each real loader, over seeded random scenarios.
#include <gtest/gtest.h>

#include <cstdio>

#include "loader/harness/compare.hpp"
#include "loader/harness/generator.hpp"

namespace elfcheck::test {
namespace {

// Leaves out one line or word after another for as long as the two still differ.
std::string shrink(RealLoader& loader, std::string scenario) {
  const auto crashes = [](const Comparison& comparison) {
    return contains(comparison.real + comparison.real_trace, "crash");
  };
  const bool crashed = crashes(compare(loader, scenario));
  const auto still_differs = [&](const std::string& smaller) {
    try {
      const Comparison comparison = compare(loader, smaller);
      return !comparison.agrees() && crashes(comparison) == crashed &&
             !contains(comparison.real, "cannot start");
    } catch (const std::exception&) {
      return false;
    }
  };
  for (const char separator : {'\n', ' ', '\n'}) {
    for (std::size_t at = scenario.size() - 1; at-- > 0;) {
      if (scenario[at] != separator) {
        continue;
      }
      const std::size_t end = scenario.find_first_of(separator == ' ' ? " \n" : "\n", at + 1);
      const bool is_path = separator == ' ' && scenario.substr(0, at).ends_with("lib");
      if (const std::string smaller = scenario.substr(0, at) + scenario.substr(end);
          !is_path && still_differs(smaller)) {
        scenario = smaller;
      }
    }
  }
  return scenario;
}

void compare_many(RealLoader& loader, std::uint64_t first, std::uint64_t count) {
  constexpr int kMaxReported = 2;
  int failing = 0;
  int disagreements = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const std::string scenario = generate_scenario(seed, loader.traits(), loader.runs_probe());
    const Comparison comparison = compare(loader, scenario);
    failing += comparison.fails ? 1 : 0;
    if (!comparison.agrees() && ++disagreements <= kMaxReported) {
      const std::string smallest = shrink(loader, scenario);
      ADD_FAILURE() << loader.name() << ", seed " << seed << ":\n"
                    << compare(loader, smallest).describe_difference(smallest);
    }
  }
  std::printf("%-18s %-10s %s scenarios, %d failing, %d disagreements\n", loader.name().c_str(),
              loader.traits().name.c_str(), std::to_string(count).c_str(), failing, disagreements);
  std::fflush(stdout);
  // A generator that made only sound or only broken scenarios would prove little.
  if (count >= 100) {
    EXPECT_GT(failing, count * 3 / 10) << loader.name();
    EXPECT_LT(failing, count * 7 / 10) << loader.name();
  }
}

TEST(RandomScenarios, AgreeWithEachRealLoader) {
  int compared = 0;
  for (const auto& loader : real_loaders()) {
    if (glob_matches(environment_variable("ELFCHECK_TEST_ONLY", "*"), loader->name())) {
      compare_many(*loader, std::stoull(environment_variable("ELFCHECK_TEST_FIRST_SEED", "1")),
                   std::stoull(environment_variable("ELFCHECK_TEST_SCENARIOS", "500")));
      ++compared;
    }
  }
  EXPECT_NE(compared, 0) << "no loader has that name";
}

}  // namespace
}  // namespace elfcheck::test
