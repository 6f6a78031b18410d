#include "fs/overlay.hpp"

#include <gmock/gmock.h>

#include "fs/memory.hpp"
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

}  // namespace
}  // namespace elfcheck::fs
