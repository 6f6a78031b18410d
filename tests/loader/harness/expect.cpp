#include "loader/harness/expect.hpp"

#include "loader/harness/compare.hpp"

namespace elfcheck::test {
namespace {

Outcome without_system_files(const RealLoader& loader, std::string text) {
  const std::vector<std::string>& defaults = loader.traits().default_directories;
  for (const std::string& path : {loader.interpreter(), std::string("/probe.so"),
                                  defaults.front() + "/libc.so.6", defaults.front() + "/libdl.so.2"}) {
    text = replace_all(text, " " + path, "");
  }
  text = replace_all(text, "program binds probe_start ->\n", "");
  return {replace_all(text, " " + defaults.back() + "/", " $DEFAULT/")};
}

}  // namespace

testing::AssertionResult Outcome::says(std::string_view lines) const {
  return Outcome{"\n" + text}.mentions("\n" + std::string(lines) + "\n");
}

testing::AssertionResult Outcome::mentions(std::string_view part) const {
  return testing::AssertionResult(contains(text, part)) << "in:\n" << text;
}

Outcomes agreed(std::string_view scenario, LoaderFilter filter) {
  Outcomes outcomes;
  for (const auto& loader : real_loaders()) {
    if (!filter(*loader)) {
      continue;
    }
    const Comparison comparison = compare(*loader, scenario);
    EXPECT_TRUE(comparison.agrees()) << loader->name() << ":" << comparison.describe_difference(scenario);
    if (loader->name().ends_with("-host")) {
      (loader->traits().musl ? outcomes.musl : outcomes.glibc) =
          without_system_files(*loader, comparison.real);
    }
  }
  return outcomes;
}

}  // namespace elfcheck::test
