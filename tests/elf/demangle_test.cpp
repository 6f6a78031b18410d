#include "elf/demangle.hpp"

#include <gtest/gtest.h>

namespace elfcheck::elf {
namespace {

TEST(Demangle, ExpandsCxxNamesOnly) {
  EXPECT_EQ(demangle("_ZN10cask_cudnn2kr8isAmpereENS0_5spa_tE"),
            "cask_cudnn::kr::isAmpere(cask_cudnn::kr::spa_t)");
  EXPECT_EQ(demangle("i"), "");
  EXPECT_EQ(demangle("_Zjunk"), "");
}

TEST(Demangle, RefusesANameThatDoublesAtEveryStep) {
  std::string name = "_Z1f1AIiiE";
  for (const char step : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += std::string("S_IS") + step + "_S" + step + "_E";
  }
  EXPECT_EQ(demangle(name), "");
}

}  // namespace
}  // namespace elfcheck::elf
