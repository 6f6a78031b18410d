// The cases in cases/, each checked in memory. cases/README.md has their format.
#include <gtest/gtest.h>

#include <filesystem>

#include "elfcheck/elfcheck.hpp"
#include "fs/memory.hpp"
#include "support/temp_directory.hpp"
#include "support/text.hpp"

namespace elfcheck {
namespace {

const std::string kSite = "/env/lib/python3.11/site-packages";

struct Case {
  std::string title;
  std::shared_ptr<fs::MemoryFileSystem> files = std::make_shared<fs::MemoryFileSystem>();
  /// Empty if the import works.
  std::string code;
  std::string message;
};

void install(Case& into, const std::string& name, const std::string& version) {
  const std::string metadata = kSite + "/" + name + "-" + version + ".dist-info";
  into.files->add_file(metadata + "/METADATA", "Name: " + name + "\nVersion: " + version + "\n");
  into.files->add_file(metadata + "/INSTALLER", "pip\n");
  into.files->add_file(metadata + "/RECORD", name + "/__init__.py,,\n");
}

void read_cases(const std::string& markdown, std::vector<Case>& cases) {
  std::string path;
  std::string source;
  for (const std::string_view line : split(markdown, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (line == "```") {
      cases.back().files->add_file(std::exchange(path, ""), std::exchange(source, ""));
    } else if (!path.empty()) {
      source.append(line).append("\n");
    } else if (line.starts_with("## ")) {
      cases.push_back({std::string(line.substr(3))});
      // A target must have these, though no case loads a library.
      for (const char* file : {"/lib64/ld-linux-x86-64.so.2", "/lib/x86_64-linux-gnu/libc.so.6",
                               "/lib/x86_64-linux-gnu/libm.so.6"}) {
        cases.back().files->add_file(file, test::read_file(file));
      }
    } else if (line.starts_with("```py ")) {
      path = kSite + "/" + std::string(words.at(1));
    } else if (line.starts_with("Installed: ")) {
      install(cases.back(), std::string(words.at(1)), std::string(words.at(2)));
    } else if (line.starts_with("Fails with ")) {
      cases.back().code = trim(words.at(2), ":");
      cases.back().message = split(line, "`").at(1);
    }
  }
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const auto& file : std::filesystem::directory_iterator(ELFCHECK_SOURCE_DIR "/tests/python/cases")) {
    if (file.path().filename() != "README.md") {
      read_cases(test::read_file(file.path()), cases);
    }
  }
  return cases;
}

void expect_outcome(const Case& expected, const std::vector<std::string>& imports) {
  const Result<Report> report = check({.targets = {kSite}, .filesystem = expected.files, .imports = imports});
  ASSERT_TRUE(report) << report.error().message;
  std::vector<std::string> found;
  for (const Finding& finding : report->findings) {
    if (finding.severity != Severity::note) {
      found.push_back(finding.code + " " + finding.program_message.substr(0, expected.message.size()));
    }
  }
  EXPECT_EQ(found, expected.code.empty() ? std::vector<std::string>()
                                         : std::vector{expected.code + " " + expected.message});
}

TEST(ImportCases, HaveTheirOutcomeByDefaultAndWhenAskedFor) {
  const std::vector<Case> cases = all_cases();
  ASSERT_FALSE(cases.empty());
  for (const Case& each : cases) {
    SCOPED_TRACE(each.title);
    expect_outcome(each, {});
    expect_outcome(each, {"app"});
  }
}

}  // namespace
}  // namespace elfcheck
