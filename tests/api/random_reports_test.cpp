// The loader's random scenarios, through the whole analysis: fixes, groups, and every format. Under the
// sanitizers, this finds what a comparison of the loader alone cannot.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "archive/archives.hpp"
#include "elfcheck/elfcheck.hpp"
#include "fs/path.hpp"
#include "loader/harness/generator.hpp"
#include "loader/harness/real_loader.hpp"
#include "support/variables.hpp"

namespace elfcheck::test {
namespace {

constexpr const char* kOpener = "/opener.so";

/// Its code opens names that the generator gives to libraries, and one that cannot be told.
const std::string& opener_bytes() {
  static const std::string bytes = compile_library(R"(
      void* dlopen(const char*, int);
      void* known[3];
      void open_known(void) { known[0] = dlopen("lib1.so", 2); known[1] = dlopen("lib3.so", 0x101); }
      void open_given(const char* name) { known[2] = dlopen(name, 2); })",
                                                   {"-nostdlib"});
  return bytes;
}

/// Has the program, or else nothing, link the opener.
std::string with_opener(const std::string& scenario, std::uint64_t seed) {
  return seed % 4 == 0
             ? scenario
             : replace_all("\n" + scenario, "\nprogram ", fmt::format("\nprogram needs={} ", kOpener));
}

/// The same files as a program with its steps, as folders of libraries, or as a whole root.
Options options_for(const RealLoader& loader, const Description& description, std::uint64_t seed) {
  Options options{.root = loader.root(),
                  .working_directory = description.working_directory,
                  .library_path = value_of(description.environment, "LD_LIBRARY_PATH"),
                  .preload = value_of(description.environment, "LD_PRELOAD"),
                  .secure = description.secure,
                  .jobs = 1};
  if (seed % 7 == 0) {
    options.all = true;
  } else if (seed % 7 == 1) {
    for (const ElfText& object : description.objects) {
      add_once(options.targets, std::string(fs::parent_of(object.path)));
    }
  } else {
    options.targets = {std::string(Description::kProgramPath)};
    for (const OpenText& step : description.steps) {
      const loader::OpenRequest& request = step.request;
      options.dlopen.push_back(
          {request.name, request.lazy, request.global, request.deepbind, request.noload});
    }
  }
  return options;
}

struct Counts {
  std::uint64_t analysed = 0;
  std::uint64_t with_fix = 0;
  std::uint64_t with_rejected_fix = 0;
  std::uint64_t with_group = 0;
  std::uint64_t with_call_in_code = 0;

  void add(const Report& report) {
    const auto any_finding = [&](auto holds) { return std::ranges::any_of(report.findings, holds) ? 1 : 0; };
    ++analysed;
    with_fix +=
        any_finding([](const Finding& each) { return !each.fixes.empty() && each.fixes[0].verified; });
    with_rejected_fix += any_finding([](const Finding& each) { return !each.rejected_fixes.empty(); });
    with_call_in_code += any_finding([](const Finding& each) { return each.when.starts_with("if "); });
    with_group += report.groups.empty() ? 0 : 1;
  }
};

void render_every_way(const Report& report) {
  using Format = Style::Format;
  EXPECT_EQ(nlohmann::json::parse(render(report, {.format = Format::json}))["findings"].size(),
            report.findings.size());
  EXPECT_EQ(nlohmann::json::parse(render(report, {.format = Format::sarif}))["runs"][0]["results"].size(),
            report.findings.size());
  EXPECT_THAT(render(report, {.format = Format::html}), testing::HasSubstr("</html>"));
  for (const Style::Detail detail : {Style::Detail::normal, Style::Detail::verbose}) {
    EXPECT_FALSE(render(report, {.detail = detail}).empty());
  }
  EXPECT_FALSE(render(report, {.view = Style::View::tree}).empty());
  EXPECT_THAT(render(report, {.view = Style::View::graph}), testing::HasSubstr("digraph"));
}

TEST(RandomReports, AreMadeAndRenderedWithoutAFault) {
  const std::uint64_t first = std::stoull(environment_variable("ELFCHECK_TEST_FIRST_SEED", "1"));
  const std::uint64_t count = std::stoull(environment_variable("ELFCHECK_TEST_SCENARIOS", "600"));
  Counts counts;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    RealLoader& loader = *real_loaders()[seed % 3 == 0 ? 1 : 0];
    const std::string scenario = with_opener(generate_scenario(seed, loader.traits(), true), seed);
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, scenario));
    const Description description = loader.set_up(scenario);
    loader.add_file(kOpener, opener_bytes());
    const Result<Report> report = check(options_for(loader, description, seed));
    if (!report) {
      EXPECT_THAT(report.error().message, testing::Not(testing::StartsWith("internal error")));
      continue;
    }
    render_every_way(*report);
    counts.add(*report);
  }
  fmt::print(
      "{} analysed: {} with a verified fix, {} with a rejected one, {} with a group, {} with a call in "
      "code\n",
      counts.analysed, counts.with_fix, counts.with_rejected_fix, counts.with_group,
      counts.with_call_in_code);
  // Scenarios that never reach these parts would prove nothing about them.
  EXPECT_GT(counts.analysed, count * 8 / 10);
  for (const std::uint64_t reached :
       {counts.with_fix, counts.with_rejected_fix, counts.with_group, counts.with_call_in_code}) {
    EXPECT_GT(reached, count / 200);
  }
}

}  // namespace
}  // namespace elfcheck::test
