// How a report is written out, from reports made by hand.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "elfcheck/report.hpp"
#include "report/wording/gaps.hpp"
#include "support/text.hpp"

namespace elfcheck {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

Finding finding(Severity severity, const std::string& message = "a message") {
  return {.code = "library-not-found", .severity = severity, .scenario = "import a", .message = message};
}

void add_gap(Report& report, const gaps::Gap& gap, const std::string& scenario = "import a") {
  report.gaps.push_back(report::gap_of({gap, scenario}));
  report.assumptions.push_back(report.gaps.back().message);
}

const gaps::Gap kUnknownLoad{gaps::Reason::computed_library, "/site/a.py", 3};
const gaps::Gap kCutShort{gaps::Reason::step_limit, "/site/a.py", 9, "", true};

TEST(Verdict, AnErrorBeatsACutAndACutBeatsAPass) {
  Report report{.findings = {finding(Severity::warning)}};
  add_gap(report, kUnknownLoad);
  EXPECT_EQ(report.verdict(), Verdict::passes);
  add_gap(report, kCutShort);
  EXPECT_EQ(report.verdict(), Verdict::incomplete);
  report.findings.push_back(finding(Severity::error));
  EXPECT_EQ(report.verdict(), Verdict::fails);
  report.findings.back().status = Status::fixed;
  EXPECT_EQ(report.verdict(), Verdict::incomplete);
}

TEST(Text, TheLastLineIsTheVerdictWithItsExtent) {
  Report report{.scenarios = {{"import a"}, {"import b"}}};
  EXPECT_EQ(render(report), "No failure found in 2 scenarios.\n");
  add_gap(report, kUnknownLoad);
  add_gap(report, kUnknownLoad, "import b");
  EXPECT_EQ(render(report), "No failure found in 2 scenarios. 1 load could not be followed; -v lists it.\n");
  add_gap(report, kCutShort);
  report.findings.push_back(finding(Severity::warning));
  EXPECT_THAT(render(report),
              EndsWith("1 warning in 2 scenarios over 0 files. 1 scenario was cut short, and 1 load "
                       "could not be followed; -v lists them.\n"));
}

TEST(Text, AHealthyReportHasTenLinesAtMostAndVerboseHasAll) {
  Report report;
  for (int i = 0; i < 30; ++i) {
    report.findings.push_back(finding(Severity::note, "note " + std::to_string(i)));
    report.assumptions.push_back("Assumption " + std::to_string(i) + ".");
    add_gap(report, {gaps::Reason::computed_dlopen, "/lib" + std::to_string(i)});
    EXPECT_LE(std::ranges::count(render(report), '\n'), 10);
  }
  const std::string verbose = render(report, {.detail = Style::Detail::verbose});
  EXPECT_THAT(verbose, HasSubstr("note 29"));
  EXPECT_THAT(verbose, HasSubstr("assumed: Assumption 29."));
  EXPECT_THAT(verbose, HasSubstr("gap: /lib29 calls dlopen"));
  EXPECT_THAT(verbose, Not(HasSubstr("assumed: /lib29")));
}

TEST(Json, AGapHasItsPlaceOnlyWhereThatIsKnown) {
  Report report;
  add_gap(report, kCutShort);
  add_gap(report, {gaps::Reason::fix_limit});
  const auto json = nlohmann::json::parse(render(report, {.format = Style::Format::json}));
  EXPECT_EQ(json["verdict"], "incomplete");
  EXPECT_EQ(json["gaps"][0], (nlohmann::json{{"reason", "step-limit"},
                                             {"scenario", "import a"},
                                             {"cut_short", true},
                                             {"file", "/site/a.py"},
                                             {"line", 9},
                                             {"message", report.gaps[0].message}}));
  EXPECT_FALSE(json["gaps"][1].contains("file"));
  EXPECT_FALSE(json["gaps"][1].contains("line"));
}

TEST(Formats, EachShowsAGapAndKeepsItsPathAsText) {
  Report report;
  add_gap(report, {gaps::Reason::computed_dlopen, "/<b>\x1b[2J.so"});
  for (const auto format :
       {Style::Format::text, Style::Format::json, Style::Format::sarif, Style::Format::html}) {
    const std::string text = render(report, {.format = format, .detail = Style::Detail::verbose});
    EXPECT_THAT(text, HasSubstr("calls dlopen with a name"));
    EXPECT_THAT(text, Not(HasSubstr("\x1b")));
  }
  EXPECT_THAT(render(report, {.format = Style::Format::html}), HasSubstr("/&lt;b&gt;"));
}

TEST(Wording, EachReasonOfAGapHasWordsOfItsOwn) {
  StringSet sentences;
  const int count = static_cast<int>(gaps::Reason::unrecorded) + 1;
  for (int i = 0; i < count; ++i) {
    const auto reason = static_cast<gaps::Reason>(i);
    sentences.insert(report::describe_gap({reason, "/file", 1, "detail"}));
    EXPECT_EQ(gaps::reason_named(gaps::name_of(reason)), reason);
  }
  EXPECT_EQ(sentences.size(), count);
}

}  // namespace
}  // namespace elfcheck
