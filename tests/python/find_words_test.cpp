#include "python/find_words.hpp"

#include <gtest/gtest.h>

#include <string>

namespace elfcheck::python {
namespace {

TEST(FindWords, GivesTheFirstWordWhereverItStands) {
  for (std::size_t before = 0; before < 50; ++before) {
    for (std::size_t after = 0; after < 20; ++after) {
      const std::string text = "dlop" + std::string(before, 'd') + "dlopen" + std::string(after, 'L') + "DLL";
      EXPECT_EQ(find_words(text, 0, "DLL", "dlopen"), 4 + before);
      EXPECT_EQ(find_words(text, 5 + before, "DLL", "dlopen"), text.size() - 3);
      EXPECT_EQ(find_words(text, 0, "DLLs"), std::string::npos);
    }
  }
}

}  // namespace
}  // namespace elfcheck::python
