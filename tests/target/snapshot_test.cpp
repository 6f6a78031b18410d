#include <filesystem>

#include "elfcheck/elfcheck.hpp"
#include "support/command.hpp"
#include "target/targets.hpp"

namespace elfcheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string json_of(const Options& options) {
  const Result<Report> report = check(options);
  return report ? render(*report, {.format = Style::Format::json}) : report.error().message;
}

/// An old library on the search path hides the one that has what the plug-in needs.
class Snapshots : public Targets {
 protected:
  Snapshots() {
    const std::string fresh = disk.write(
        "home/new/libbase.so", compile_library("int f(void) { return 1; }", {"-Wl,-soname,libbase.so"}));
    disk.write("home/old/libbase.so",
               compile_library("static int f(void) { return 1; } int g(void) { return f(); }"));
    disk.write("home/libplug.so", compile_library("int f(void); int use(void) { return f(); }",
                                                  {fresh, "-Wl,-rpath,$ORIGIN/new"}));
  }

  Options at_home{
      .environment = {{"LD_LIBRARY_PATH", disk / "home/old:" + disk / "home/new"}, {"API_TOKEN", "hunter2"}},
      .dlopen = {{.name = disk / "home/libplug.so"}}};
  std::string output = disk / "bug.snapshot";
};

TEST_F(Snapshots, GiveTheSameReportAndFixesOnceTheTargetIsGone) {
  const std::string expected = json_of(at_home);
  ASSERT_THAT(expected, testing::AllOf(HasSubstr("undefined symbol: f"), HasSubstr("\"verified\": true")));
  ASSERT_TRUE(snapshot(at_home, output));
  std::filesystem::remove_all(disk / "home");
  EXPECT_EQ(json_of({.targets = {output}, .environment = {{"LD_PRELOAD", "elsewhere.so"}}}), expected);
  EXPECT_TRUE(inventory({.targets = {output}}));
  EXPECT_FALSE(check({.targets = {output}, .library_path = ""})->reaches(Severity::error));
}

TEST_F(Snapshots, RememberEveryOptionThatShapesTheReport) {
  const Options options{.targets = {disk / "home/new"},
                        .library_path = disk / "home/old",
                        .preload = "libm.so.6",
                        .dlopen = {{.name = disk / "home/libplug.so", .lazy = true, .global = true}},
                        .driver = "535.104.05",
                        .all = true};
  ASSERT_TRUE(snapshot(options, output));
  EXPECT_EQ(json_of({.targets = {output}}), json_of(options));
}

TEST_F(Snapshots, HoldNoOtherVariablesAndDoNotDependOnThreads) {
  output = disk.write("out/bug", "");
  ASSERT_TRUE(snapshot(at_home, output));
  const std::string text = run_checked({{"sh", "-c", "tail -n +2 \"$0\" | zstd -d", output}});
  EXPECT_THAT(text, testing::AllOf(HasSubstr("setting variable LD_LIBRARY_PATH"), Not(HasSubstr("hunter2"))));
  at_home.jobs = 1;
  ASSERT_TRUE(snapshot(at_home, disk / "out/again"));
  EXPECT_TRUE(read_file(disk / "out/again") == read_file(output));
}

TEST_F(Snapshots, LeaveOutAPythonThatIsNoPartOfTheTarget) {
  at_home.environment["PATH"] = "/usr/bin";
  ASSERT_TRUE(snapshot(at_home, output));
  EXPECT_THAT(run_checked({{"sh", "-c", "tail -n +2 \"$0\" | zstd -d", output}}),
              Not(HasSubstr("status /usr/lib/python3")));
}

TEST_F(Snapshots, RefuseAQuestionThatTheyCannotAnswer) {
  disk.write("other/libbase.so", "");
  ASSERT_TRUE(snapshot(at_home, output));
  EXPECT_THAT(json_of({.targets = {output}, .library_path = disk / "other"}),
              testing::StartsWith(output + ": does not hold"));
}

TEST_F(Snapshots, ReplaceTheOutputWholeOrNotAtAll) {
  disk.write("out/bug", "earlier");
  EXPECT_FALSE(snapshot({.targets = {disk / "absent"}}, disk / "out/bug"));
  EXPECT_EQ(read_file(disk / "out/bug"), "earlier");
  EXPECT_TRUE(snapshot(at_home, disk / "out/bug"));
  EXPECT_THAT(std::vector(std::filesystem::directory_iterator(disk / "out"), {}), testing::SizeIs(1));

  const std::string library = disk / "home/libplug.so";
  EXPECT_EQ(snapshot({.targets = {library}}, library).error().message, library + ": is the target itself");
  EXPECT_THAT(snapshot(at_home, disk.link("link", "out/bug")).error().message,
              HasSubstr("not a regular file"));
  EXPECT_THAT(snapshot(at_home, disk / "no/folder").error().message, HasSubstr("No such file or directory"));
}

TEST(SnapshotFormat, Version1StaysReadable) {
  const auto report = check({.targets = {ELFCHECK_SOURCE_DIR "/testdata/snapshots/version-1.snapshot"}});
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_THAT(report->assumptions, testing::Contains("A sample that is 100% made up."));
  ASSERT_THAT(report->findings, ElementsAre(testing::Field(&Finding::code, "interpreter-not-found")));
  EXPECT_THAT(render(*report),
              testing::AllOf(HasSubstr("/lib/ld-gone.so"), HasSubstr("RUN rm /lib/ld-gone.so")));
}

// Of a root with one program and one stand-in for libdl, taken with --gpu sm_90.
TEST(SnapshotFormat, Version2StaysReadable) {
  const auto report = check({.targets = {ELFCHECK_SOURCE_DIR "/testdata/snapshots/version-2.snapshot"}});
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_THAT(report->findings, ElementsAre(testing::Field(&Finding::code, "interpreter-not-found"),
                                            testing::Field(&Finding::code, "not-analysed")));
  EXPECT_THAT(render(*report), testing::AllOf(HasSubstr("/lib/ld-gone.so"), HasSubstr("sm_90")));
}

}  // namespace
}  // namespace elfcheck::test
