// A report against an earlier one.
#include <gmock/gmock.h>

#include "diff/matching.hpp"

namespace elfcheck::commands {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

const Finding kMissing{.code = "library-not-found",
                       .scenario = "import a",
                       .message = "a.so needs libgone.so",
                       .object = "/site/a.so",
                       .library = "libgone.so"};
const Gap kUnknownLoad{
    .reason = "computed-library", .scenario = "import a", .file = "/site/a.py", .hides_load = true};

Report compared(const Report& earlier, Report later) {
  compare_findings(earlier, later);
  return later;
}

auto is_only(Status status) { return ElementsAre(Field(&Finding::status, status)); }

TEST(Comparison, AFindingThatIsGoneIsFixed) {
  EXPECT_THAT(compared({.findings = {kMissing}}, {}).findings, is_only(Status::fixed));
}

TEST(Comparison, ANewGapInItsScenarioMayHideIt) {
  const Report report = compared({.findings = {kMissing}}, {.gaps = {kUnknownLoad}});
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.remarks, ElementsAre(HasSubstr(kMissing.message)));
}

TEST(Comparison, AGapThatDidNotHideItBeforeDoesNotNow) {
  EXPECT_THAT(compared({.findings = {kMissing}, .gaps = {kUnknownLoad}}, {.gaps = {kUnknownLoad}}).findings,
              is_only(Status::fixed));
}

TEST(Comparison, AFileThatIsSeenToLoadIsFixedUnderAnyGap) {
  const Scenario loads{.name = "import a", .loaded = {{.path = kMissing.object}}};
  EXPECT_THAT(compared({.findings = {kMissing}}, {.scenarios = {loads}, .gaps = {kUnknownLoad}}).findings,
              is_only(Status::fixed));
}

TEST(Comparison, AKnownFaultIsNewToAScenarioThatLoaded) {
  const Report earlier{.scenarios = {{"import a"}, {"import b"}}, .findings = {kMissing}};
  Finding wider = kMissing;
  EXPECT_THAT(compared(earlier, {.findings = {wider}}).findings, is_only(Status::unchanged));
  wider.also_in = {"import b"};
  EXPECT_THAT(compared(earlier, {.findings = {wider}}).findings, is_only(Status::added));
}

}  // namespace
}  // namespace elfcheck::commands
