#include "fs/view.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cerrno>

#include "fs/host.hpp"
#include "fs/memory.hpp"
#include "fs/walk.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::fs {
namespace {

using ::testing::ElementsAre;

TEST(View, ResolvesAsTheKernelDoes) {
  const test::TempDirectory folder;
  folder.write("a/b/file", "x");
  folder.link("to_b", "a/b");
  folder.link("loop", "loop");
  folder.link("dangling", "nowhere");
  folder.link("slash", "a/b/file/");
  const View view(host_filesystem(), folder.path());
  for (const char* path : {"to_b/../b/file", "to_b/../a", "loop", "loop/x", "dangling", "a/b/file/", "slash",
                           "a/b/file/..", "a//./b/", "missing/..", "to_b/"}) {
    struct stat real{};
    const int error = ::stat((folder / path).c_str(), &real) == 0 ? 0 : errno;
    const auto node = view.resolve(path);
    EXPECT_EQ(node ? 0 : static_cast<int>(node.error()), error) << path;
    EXPECT_EQ(node ? node->status.id.inode : 0, real.st_ino) << path;
  }
}

TEST(View, LinksAndDotDotStayInsideTheRoot) {
  const test::TempDirectory folder;
  folder.write("secret", "outside");
  folder.write("root/secret", "inside");
  folder.link("root/absolute", "/secret");
  folder.link("root/climbing", "../../secret");
  const View view(host_filesystem(folder / "root"));
  EXPECT_EQ(*view.read("/absolute"), "inside");
  EXPECT_EQ(*view.read("/climbing"), "inside");
  EXPECT_EQ(*view.read("/../secret"), "inside");
}

TEST(View, DoesNotOpenAFifo) {
  const test::TempDirectory folder;
  ASSERT_EQ(::mkfifo((folder / "fifo").c_str(), 0600), 0);
  EXPECT_EQ(View(host_filesystem()).open(folder / "fifo").error(), std::errc::invalid_argument);
}

TEST(View, TidyKeepsTheMeaningOfDotDotAfterALink) {
  auto files = std::make_shared<MemoryFileSystem>();
  files->add_file("/deep/er/x", "");
  files->add_file("/deep/y", "");
  files->add_symlink("/short", "deep/er");
  const View view(files);
  EXPECT_EQ(view.tidy("/short/../y"), "/deep/y");
  EXPECT_EQ(view.tidy("/short/./x"), "/short/x");
}

TEST(View, GlobTakesTheDirectoryLiterally) {
  auto files = std::make_shared<MemoryFileSystem>();
  files->add_file("/a*/x/lib.so.1", "");
  files->add_file("/ab/x/lib.so.2", "");
  EXPECT_THAT(View(files).glob("/a*", "*/lib.so.?"), ElementsAre("/a*/x/lib.so.1"));
}

TEST(Walk, SkipsKernelFilesystemsAndDoesNotFollowLinks) {
  auto files = std::make_shared<MemoryFileSystem>();
  for (const char* path : {"/proc/1", "/sys/2", "/dev/3", "/opt/dev/4"}) {
    files->add_file(path, "");
  }
  files->add_symlink("/opt/up", "..");
  std::vector<std::string> seen;
  walk(View(files), "/", Control(), [&](const std::string& path, const DirectoryEntry&) {
    seen.push_back(path);
    return true;
  });
  EXPECT_THAT(seen, ElementsAre("/opt", "/opt/dev", "/opt/up", "/opt/dev/4"));
}

}  // namespace
}  // namespace elfcheck::fs
