#include "image/merged_tree.hpp"

#include <gmock/gmock.h>

#include "archive/archives.hpp"
#include "fs/memory.hpp"
#include "fs/view.hpp"
#include "fs/walk.hpp"

namespace elfcheck::test {
namespace {

using image::MergedTree;
using testing::ElementsAre;
using testing::HasSubstr;
using Change = MergedTree::Change;

std::shared_ptr<MergedTree> merge(const std::vector<Members>& layers, const archive::Limits& limits = {}) {
  auto tree = std::make_shared<MergedTree>(limits);
  for (const Members& layer : layers) {
    archive::Entries entries;
    for (const Member& member : layer) {
      entries.push_back(
          {"/" + member.path, member.kind, member.mode, member.data, {fs::memory_file(member.data)}});
    }
    tree->apply(std::make_shared<const archive::Entries>(std::move(entries)));
  }
  return tree;
}

/// Each path, with a slash after a folder and an arrow after a link.
std::vector<std::string> paths_after(const std::vector<Members>& layers) {
  std::vector<std::string> paths;
  fs::walk(fs::View(merge(layers)), "/", {}, [&](const std::string& path, const DirectoryEntry& entry) {
    paths.push_back(path.substr(1) + (entry.type == FileType::directory ? "/"
                                      : entry.type == FileType::symlink ? "->"
                                                                        : ""));
    return true;
  });
  std::ranges::sort(paths);
  return paths;
}

TEST(MergedTree, WhiteoutRemovesAFileOrAWholeFolder) {
  EXPECT_THAT(paths_after({{{"a/x"}, {"a/y"}, {"b/c/z"}}, {{"a/.wh.x"}, {".wh.b"}, {"none/.wh.x"}}}),
              ElementsAre("a/", "a/y"));
}

TEST(MergedTree, WhiteoutSparesItsOwnLayerInEitherOrder) {
  EXPECT_THAT(paths_after({{{"a/old"}}, {{"a/new"}, {".wh.a"}}}), ElementsAre("a/", "a/new"));
  EXPECT_THAT(paths_after({{{"a/old"}}, {{".wh.a"}, {"a/new"}}}), ElementsAre("a/", "a/new"));
}

TEST(MergedTree, OpaqueFolderHidesLowerLayersAtEveryDepth) {
  const Members lower{{"a/old"}, {"a/b/old"}, {"kept"}};
  EXPECT_THAT(paths_after({lower, {{"a/b/new"}, {"a/.wh..wh..opq"}}}),
              ElementsAre("a/", "a/b/", "a/b/new", "kept"));
  EXPECT_THAT(paths_after({lower, {{"a/.wh..wh..opq"}, {"a/b/new"}}}),
              ElementsAre("a/", "a/b/", "a/b/new", "kept"));
}

TEST(MergedTree, WhiteoutOfNothingOrOfDotsRemovesNothing) {
  EXPECT_THAT(paths_after({{{"a/x"}}, {{"a/.wh."}, {"a/.wh.."}, {"a/.wh..."}}}), ElementsAre("a/", "a/x"));
}

TEST(MergedTree, FolderReplacesALinkAndLeavesItsTarget) {
  EXPECT_THAT(paths_after({{{"usr/lib/x"}, symlink("lib", "usr/lib")},
                           {folder("lib"), {"lib/.wh..wh..opq"}, {"lib/y"}}}),
              ElementsAre("lib/", "lib/y", "usr/", "usr/lib/", "usr/lib/x"));
}

TEST(MergedTree, LinkReplacesAFolderAndItsWhiteoutsDoNotFollowIt) {
  EXPECT_THAT(paths_after({{{"usr/lib/x"}, {"lib/x"}}, {symlink("lib", "usr/lib"), {"lib/.wh.x"}}}),
              ElementsAre("lib->", "usr/", "usr/lib/", "usr/lib/x"));
}

TEST(MergedTree, AnImpliedFolderHidesALowerLinkAsUnderOverlay) {
  EXPECT_THAT(paths_after({{{"usr/lib/x"}, symlink("lib", "usr/lib")}, {{"lib/y"}, {"lib/.wh.x"}}}),
              ElementsAre("lib/", "lib/y", "usr/", "usr/lib/", "usr/lib/x"));
}

TEST(MergedTree, LinksThatClimbStayInside) {
  EXPECT_THAT(
      paths_after({{symlink("a/up", "../../../../etc"), symlink("root", "/"), {"a/up/x"}, {"root/y"}}}),
      ElementsAre("a/", "a/up->", "etc/", "etc/x", "root->", "y"));
}

TEST(MergedTree, HardLinkKeepsTheOldContentsAcrossLayers) {
  const fs::View view(
      merge({{{"a", "old"}, {"c", "same"}}, {hard_link("b", "./a"), hard_link("d", "c")}, {{"a", "new"}}}));
  EXPECT_EQ(*view.read("/b"), "old");
  EXPECT_EQ(*view.read("/a"), "new");
  EXPECT_TRUE(view.same_file("/c", "/d"));
  EXPECT_FALSE(view.same_file("/a", "/b"));
}

TEST(MergedTree, RefusesWhatNoRuntimeCouldApply) {
  EXPECT_EQ(failure_of([] { merge({{hard_link("b", "a")}}); }),
            "/b: a hard link to /a, which is not a file of the image");
  EXPECT_EQ(failure_of([] { merge({{{"a"}, {"a/b"}}}); }), "/a/b: lies beneath a, which is not a folder");
  EXPECT_THAT(failure_of([] { merge({{symlink("a", "a"), {"a/b"}}}); }),
              HasSubstr("levels of symbolic links"));
  EXPECT_THAT(failure_of([] { merge({{{"a/b/c/d"}}}, {.path_depth = 3}); }), HasSubstr("limit of 3 folders"));
}

TEST(MergedTree, KnowsTheLayerThatBroughtOrRemovedAPath) {
  const auto tree = merge(
      {{{"usr/lib/z.so.1.2"}, symlink("usr/lib/z.so.1", "z.so.1.2"), symlink("lib", "usr/lib"), {"opt/a/b"}},
       {{"usr/lib/new.so"}},
       {{"usr/lib/.wh.z.so.1.2"}, {".wh.opt"}}});
  EXPECT_EQ(tree->last_change("/lib/new.so"), (Change{1, false}));
  EXPECT_EQ(tree->last_change("/lib/z.so.1"), (Change{2, true}));
  EXPECT_EQ(tree->last_change("/opt/a/b"), (Change{2, true}));
  EXPECT_EQ(tree->last_change("/opt/never"), std::nullopt);
}

}  // namespace
}  // namespace elfcheck::test
