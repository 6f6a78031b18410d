// Sessions, over targets in memory.
#include <gmock/gmock.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "elfcheck/elfcheck.hpp"
#include "loader/harness/description.hpp"
#include "loader/harness/memory_target.hpp"

namespace elfcheck {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using Kind = Change::Kind;

constexpr const char* kTarget = R"(
  lib /usr/lib/libold.so soname=libold.so def=shared
  lib /usr/lib/libx.so soname=libx.so needs=libgone.so def=shared call=shared call=gone
  lib /opt/a/lib/libgone.so soname=libgone.so def=gone@@V1
  program needs=libold.so,libx.so)";

class Counting final : public FileSystem {
 public:
  Counting() : target_(kTarget) {}

  IoResult<FileStatus> status(const std::string& path) const override { return files_.status(path); }
  IoResult<std::string> read_link(const std::string& path) const override { return files_.read_link(path); }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return files_.list(path);
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    opened += path.starts_with("/usr/lib/") ? 1 : 0;
    return files_.open(path);
  }

  mutable std::atomic<int> opened = 0;

 private:
  test::MemoryTarget target_;
  const FileSystem& files_ = target_.files();
};

class Sessions : public testing::Test {
 protected:
  static std::string json(const Result<Report>& report) {
    return report ? render(*report, {Style::Format::json}) : report.error().message;
  }

  std::shared_ptr<Counting> files_ = std::make_shared<Counting>();
  Session session_ =
      *Session::open({.targets = {std::string(test::Description::kProgramPath)}, .filesystem = files_});
};

TEST_F(Sessions, ASecondCheckOpensNoLibraryAgain) {
  const std::string first = json(session_.check());
  const int opened = files_->opened;
  EXPECT_EQ(json(session_.check()), first);
  EXPECT_EQ(files_->opened, opened);
}

TEST_F(Sessions, AFixIsChangesThatASessionTakes) {
  const Finding finding = session_.check()->findings.at(0);
  EXPECT_EQ(finding.code, finding_codes::library_not_found);
  const Session mended = *session_.with_changes(finding.fixes.at(0).changes);
  EXPECT_FALSE(mended.check()->reaches(Severity::error));
  EXPECT_EQ(std::ranges::count(session_.diff(mended)->findings, Status::fixed, &Finding::status), 1);
  EXPECT_TRUE(session_.check()->reaches(Severity::error));
}

TEST_F(Sessions, ChangesApplyInTheirOrder) {
  const Change write{Kind::write_file, "/usr/lib/libgone.so", test::library_bytes("def=gone")};
  const Change remove{Kind::remove, "/usr/lib/libgone.so"};
  EXPECT_FALSE(session_.with_changes({write, remove, write})->check()->reaches(Severity::error));
  EXPECT_TRUE(session_.with_changes({write, remove})->check()->reaches(Severity::error));
  EXPECT_EQ(session_.with_changes({remove}).error().message,
            "/usr/lib/libgone.so: No such file or directory");
  EXPECT_THAT(session_.with_changes({{Kind::write_file, "/usr/lib"}}).error().message,
              HasSubstr("Is a directory"));
}

TEST_F(Sessions, AFileAndItsBindingsCanBeRead) {
  const FileView file = *session_.file("/opt/a/lib/libgone.so");
  EXPECT_EQ(file.soname, "libgone.so");
  EXPECT_THAT(file.defined_versions, ElementsAre("V1"));
  EXPECT_THAT(file.defined_symbols, Contains(Field(&SymbolView::version, "V1")));
  EXPECT_THAT(session_.file("/usr/lib/libx.so")->needed_symbols, Contains(Field(&SymbolView::name, "gone")));
  EXPECT_EQ(session_.file("/none").error().message, "/none: No such file or directory");

  const std::vector<Binding> bindings =
      *session_.with_changes({{Kind::set_variable, "LD_LIBRARY_PATH", "/opt/a/lib"}})->bindings();
  const auto shared = std::ranges::find(bindings, "shared", &Binding::symbol);
  ASSERT_NE(shared, bindings.end());
  EXPECT_EQ(shared->provider, "/usr/lib/libold.so");
  EXPECT_THAT(shared->losers, ElementsAre("/usr/lib/libx.so"));
}

TEST_F(Sessions, ThreadsGetWhatOneWould) {
  const auto ask_all = [](const Session& session) {
    const Session changed =
        *session.with_changes({{Kind::link, "/usr/lib/libgone.so", "/opt/a/lib/libgone.so"}});
    return json(session.check()) + json(session.why("shared")) + json(changed.check()) +
           json(session.diff(changed)) + json(session.inventory()) + session.file("/usr/lib/libx.so")->soname;
  };
  std::vector<std::string> answers(6);
  {
    std::vector<std::jthread> threads;
    threads.reserve(answers.size());
    for (std::string& answer : answers) {
      threads.emplace_back([&] { answer = ask_all(session_); });
    }
  }
  EXPECT_THAT(answers, testing::Each(ask_all(*Session::open(session_.options()))));
}

TEST_F(Sessions, OneCancelledQuestionSpoilsNoOther) {
  std::stop_source source;
  source.request_stop();
  EXPECT_TRUE(session_.with_options({.stop = source.get_token()}).check().error().cancelled);
  EXPECT_EQ(session_.check()->findings.size(), 1);
}

TEST_F(Sessions, RefuseAnOptionThatOnlyOpeningCanTake) {
  EXPECT_EQ(session_.with_options({.root = "/other"}).check().error().message,
            "root: a session keeps the one that it was opened with");
  EXPECT_TRUE(session_.with_options(session_.options()).check());
}

TEST_F(Sessions, ListResolveAndReadTheTargetsFiles) {
  const Session linked = *session_.with_changes(
      {{Kind::link, "/opt/link", "a/lib"}, {Kind::write_file, "/opt/a/lib/note", "text"}});
  const Entry entry = *linked.resolve("/opt/link/note");
  EXPECT_EQ(entry.real_path, "/opt/a/lib/note");
  EXPECT_THAT(entry.links, ElementsAre(Field(&Link::path, "/opt/link")));
  EXPECT_THAT(*linked.list("/opt/link"), Contains(Field(&DirectoryEntry::name, "libgone.so")));
  EXPECT_EQ((*linked.read("/opt/link/note"))->size(), 4);
  EXPECT_EQ(linked.list("/none").error().message, "/none: No such file or directory");
}

TEST_F(Sessions, AreAskedAboutAnotherFileAndStartAProcess) {
  EXPECT_EQ(session_.check()->verdict(), Verdict::fails);
  const Session other = session_.with_targets({"/usr/lib/libold.so"});
  EXPECT_EQ(other.check()->verdict(), Verdict::passes);
  const Process process = *other.exec();
  EXPECT_THAT(process.scenario().loaded, Contains(Field(&LoadedFile::rule, Rule::path)));
}

}  // namespace
}  // namespace elfcheck
