#include <gmock/gmock.h>

#include "archive/archives.hpp"
#include "elf/store.hpp"
#include "fs/excerpt.hpp"
#include "fs/memory.hpp"
#include "fs/view.hpp"
#include "snapshot/format.hpp"
#include "snapshot/recorder.hpp"
#include "support/failure.hpp"

namespace elfcheck::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

snapshots::Snapshot decode(const std::string& bytes) {
  const Control control;
  archive::Reading reading({}, control);
  TextStream stream(bytes, 7);
  return snapshots::decode_snapshot(stream, reading);
}

class Snapshot : public testing::Test {
 protected:
  fs::View replayed() const {
    return fs::View(snapshots::replay(std::make_shared<snapshots::Snapshot>(decode(encoded())), "bug.snap"));
  }
  std::string encoded() const { return snapshots::encode_snapshot(recorder->finish()); }

  std::shared_ptr<fs::MemoryFileSystem> files = std::make_shared<fs::MemoryFileSystem>();
  std::shared_ptr<snapshots::Recorder> recorder = std::make_shared<snapshots::Recorder>(files);
  fs::View home{recorder};
};

TEST_F(Snapshot, AnswersAsTheOriginalDidWhateverTheNames) {
  const std::string odd = "/a b/100%\n\xff";
  files->add_file(odd, "line\nend\n");
  files->add_file("/empty", "");
  files->add_symlink("/link", odd);
  ASSERT_TRUE(fs::read_public(home, "/link") && fs::read_public(home, "/empty") && home.list("/a b") &&
              !home.exists("/absent"));
  const fs::View away = replayed();
  EXPECT_EQ(*fs::read_public(away, "/link"), "line\nend\n");
  EXPECT_EQ(*fs::read_public(away, "/empty"), "");
  EXPECT_EQ(away.list("/a b")->at(0).name, "100%\n\xff");
  EXPECT_FALSE(away.exists("/absent"));
  EXPECT_FALSE(away.exists("/a b/not listed"));
}

TEST_F(Snapshot, OpensAFileThroughAnyOfItsHardLinks) {
  const auto file = fs::memory_file("shared");
  files->add_file("/a", file);
  files->add_file("/b", file);
  ASSERT_TRUE(fs::read_public(home, "/a") && home.exists("/b"));
  EXPECT_EQ(*fs::read_public(replayed(), "/b"), "shared");
}

TEST_F(Snapshot, NeverGuessesAtWhatWasNotAsked) {
  files->add_file("/secret", "token");
  files->add_file("/text", std::string(100, 't'));
  ASSERT_TRUE(home.read_start("/text", 10));
  EXPECT_THAT([&] { replayed().exists("/secret"); },
              ThrowsMessage<Unanswerable>(HasSubstr("bug.snap: does not hold /secret")));
  EXPECT_THAT([&] { (void)replayed().read("/text"); },
              ThrowsMessage<Unanswerable>(HasSubstr("all that is needed of /text")));
}

TEST_F(Snapshot, HoldsAnExcerptOfATextFileAndNoneOfItsBytes) {
  files->add_file("/settings", "password=swordfish\nhome=/usr\n");
  const auto home_line = [](const fs::View& view) {
    return *fs::read_excerpt(view, "/settings", "home",
                             [](std::string_view text) { return fs::lines_starting_with(text, {"home="}); });
  };
  ASSERT_TRUE(home.read("/settings") && home.read_start("/settings", 4));
  ASSERT_EQ(home_line(home), "home=/usr\n");
  const fs::View away = replayed();
  EXPECT_EQ(home_line(away), "home=/usr\n");
  EXPECT_EQ(*away.read_start("/settings", 4), "????");
  EXPECT_THROW((void)away.read("/settings"), Unanswerable);
  EXPECT_THROW((void)fs::read_public(away, "/settings"), Unanswerable);
}

TEST_F(Snapshot, HoldsTheTablesOfALibraryAndRefusesItsOtherBytes) {
  files->add_file("/lib.so", compile_library("char data[100000] = {1}; int f(void) { return 0; }"));
  ASSERT_NE(elf::Store().find(home, "/lib.so")->symbols().table.definition_of("f"), nullptr);
  const fs::View away = replayed();
  EXPECT_NE(elf::Store().find(away, "/lib.so")->symbols().table.definition_of("f"), nullptr);
  EXPECT_THROW((void)away.read("/lib.so"), Unanswerable);
}

TEST_F(Snapshot, NoTruncatedOrAlteredFileIsAccepted) {
  files->add_file("/text", "some contents");
  ASSERT_TRUE(fs::read_public(home, "/text"));
  const std::string whole = encoded();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(decode(whole.substr(0, size)), Failure) << size;
  }
  std::string altered = whole;
  altered[altered.size() - 10] ^= 4;
  EXPECT_THROW(decode(altered), Failure);
}

TEST(SnapshotFormat, AFileWithoutABytesRecordHoldsNone) {
  const snapshots::Snapshot snapshot =
      decode("elfcheck-snapshot 1\nstatus /a file 0 4 1\nfile 1 4 tables\nend\n");
  EXPECT_TRUE(decode(snapshots::encode_snapshot(snapshot)).files.begin()->second.ranges.empty());
}

TEST(SnapshotFormat, NamesTheFaultyRecord) {
  const auto refusal = [](const std::string& body) {
    return failure_of([&] { decode("elfcheck-snapshot 1\n" + body + "\nend\n"); });
  };
  EXPECT_EQ(refusal("list /\nentry .. folder"), "record 2: not a file name, or out of order");
  EXPECT_EQ(refusal("file 1 4 part\nbytes 2 3\nabc"),
            "record 2: a range that is out of order or outside its file");
  EXPECT_EQ(refusal("link /a %4"), "record 1: a bad escape");
  EXPECT_EQ(refusal("status /a file x 0 1"), "record 1: expected a number");
  EXPECT_EQ(refusal(""), "record 1: not a record of this format");
  EXPECT_EQ(failure_of([] { decode("elfcheck-snapshot 4\n"); }),
            "a snapshot of format 4, and this release reads only formats 1 to 3");
}

}  // namespace
}  // namespace elfcheck::test
