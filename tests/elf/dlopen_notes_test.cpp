#include "elf/dlopen_notes.hpp"

#include <gtest/gtest.h>

#include "elf/store.hpp"
#include "fs/host.hpp"
#include "support/command.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::elf {
namespace {

using Priority = DlopenNote::Priority;

std::vector<DlopenNote> parse(const std::string& json) {
  return dlopen_notes(Outline{.notes = {{"FDO", 0x407c0c0a, json}}});
}

TEST(DlopenNotes, AreReadFromALinkedLibrary) {
  const test::TempDirectory folder;
  const std::string source = folder.write("note.s", R"(
    .section .note.dlopen, "a", %note
    .balign 4
    .long 4, 2f - 1f, 0x407c0c0a
    .asciz "FDO"
1:  .asciz "[{\"soname\":[\"libz.so.2\",\"libz.so.1\"],\"feature\":\"z\",\"priority\":\"required\"}]"
2:  .balign 4
    .section .note.GNU-stack, "", %progbits
)");
  test::run_checked({{"cc", "-shared", "-o", folder / "libx.so", source}});
  const fs::View view(fs::host_filesystem());
  const std::vector<DlopenNote> expected{{{"libz.so.2", "libz.so.1"}, "z", "", Priority::required}};
  EXPECT_EQ(dlopen_notes(*Store().find(view, folder / "libx.so")), expected);
}

TEST(DlopenNotes, AreRecommendedUnlessTheySayOtherwise) {
  const std::vector<DlopenNote> expected{{{"a"}, "", "why", Priority::recommended},
                                         {{"b"}, "", "", Priority::suggested}};
  EXPECT_EQ(parse(R"([{"soname":["a"],"description":"why"},{"soname":["b"],"priority":"suggested"}])"),
            expected);
}

TEST(DlopenNotes, MalformedOnesAreLeftOut) {
  for (const char* json :
       {"", "[", R"({"soname":["a"]})", R"([1,null,[],{"soname":"a"},{"soname":[1,""]}])"}) {
    EXPECT_TRUE(parse(json).empty()) << json;
  }
  EXPECT_TRUE(parse(std::string(100'000, '[') + std::string(100'000, ']')).empty());
}

}  // namespace
}  // namespace elfcheck::elf
