#include "fs/overlay.hpp"

#include <gmock/gmock.h>

#include <random>

#include "fs/memory.hpp"
#include "fs/path.hpp"
#include "fs/view.hpp"

namespace elfcheck::fs {
namespace {

TEST(Overlay, MergesFoldersHidesFilesAndRemovesTrees) {
  auto lower = std::make_shared<MemoryFileSystem>();
  lower->add_file("/lib/kept", "lower");
  lower->add_file("/lib/replaced", "lower");
  lower->add_file("/lib/gone/inner", "lower");
  auto upper = std::make_shared<MemoryFileSystem>();
  upper->add_symlink("/lib/replaced", "added");
  upper->add_file("/lib/added", "upper");

  const View view(overlay(lower, upper, {"/lib/gone"}));
  EXPECT_THAT(view.glob("/lib", "*"), ::testing::ElementsAre("/lib/added", "/lib/kept", "/lib/replaced"));
  EXPECT_EQ(*view.read("/lib/kept"), "lower");
  EXPECT_EQ(*view.read("/lib/replaced"), "upper");
  EXPECT_FALSE(view.exists("/lib/gone/inner"));
  EXPECT_TRUE(View(lower).exists("/lib/gone/inner"));
}

std::string listing_of(const View& view, const std::string& folder) {
  std::string text;
  const auto entries = view.list(folder);
  for (const DirectoryEntry& entry : *entries) {
    const std::string path = join_path(folder, entry.name);
    text += path + (entry.type == FileType::directory ? "/\n" + listing_of(view, path)
                                                      : "=" + *view.read(path) + "\n");
  }
  return text;
}

TEST(Overlay, JoinedLayersShowWhatStackedOnesDo) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const auto any_path = [&] {
      std::string path;
      for (unsigned depth = 1 + random() % 3; depth != 0; --depth) {
        path += random() % 2 == 0 ? "/a" : "/b";
      }
      return path;
    };
    const auto base = std::make_shared<MemoryFileSystem>();
    for (const char* path : {"/a/a/a", "/a/a/b", "/a/b", "/b/a/a"}) {
      base->add_file(path, "base");
    }
    std::shared_ptr<const FileSystem> joined = with_rights(base, "/");
    std::shared_ptr<const FileSystem> stacked = base;
    for (int step = 0; step < 8; ++step) {
      const auto upper = std::make_shared<MemoryFileSystem>();
      const std::string path = any_path();
      upper->add_file(path, std::to_string(step));
      StringSet removed = random() % 2 == 0 ? StringSet{any_path()} : StringSet();
      // As on a disk, a file can take a folder's place only once that is gone.
      if (View(stacked).is_directory(path)) {
        removed.insert(path);
      }
      joined = overlay(joined, upper, removed);
      // Only a layer that lies right on another is joined with it.
      stacked = overlay(with_rights(stacked, "/"), upper, removed);
      ASSERT_EQ(listing_of(View(joined), "/"), listing_of(View(stacked), "/"))
          << "seed " << seed << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace elfcheck::fs
