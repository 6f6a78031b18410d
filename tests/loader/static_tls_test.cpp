// The reserve of static thread-local storage that dlopen draws on.
#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(StaticTls, StartUpAlwaysHasRoom) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=100000 def=t:tls ie=t
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(StaticTls, TheReserveRunsOut) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=1000 def=t:tls ie=t
    lib /a/liby.so tls=1000 def=t:tls ie=t
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: /a/liby.so: cannot allocate memory in static TLS block"));
  EXPECT_TRUE(seen.musl.mentions("t: initial-exec TLS resolves to dynamic definition in /a/libx.so"));
}

TEST(StaticTls, TheDefinerPays) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=/a/liby.so ie=t
    lib /a/liby.so tls=5000 def=t:tls
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: /a/liby.so: cannot allocate memory in static TLS block"));
}

TEST(StaticTls, AnObjectsOwnVariablesCount) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=5000 ie=
    dlopen /a/libx.so)",
                               glibc_only);
  EXPECT_TRUE(seen.glibc.mentions(": cannot allocate memory in static TLS block"));
}

TEST(StaticTls, TheDynamicModelsNeedNone) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=5000 def=t:tls def=s:tls gd=t desc=s
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/libx.so: ok"));
}

TEST(StaticTls, DescriptorsTakeWhatTheyMay) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=500 def=t:tls desc=t
    lib /a/liby.so tls=1500 def=t:tls ie=t
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: /a/liby.so: cannot allocate memory in static TLS block"));
}

TEST(StaticTls, ALargeAlignmentNeverFits) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=8/128 def=t:tls ie=t
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.mentions(": cannot allocate memory in static TLS block"));
}

TEST(StaticTls, AFailedDlopenGivesItsShareBack) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=1024/1 def=t:tls ie=t got=missing
    lib /a/liby.so tls=1024/1 def=t:tls ie=t
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: ok"));
}

TEST(StaticTls, NothingIsPlacedAfterAFailure) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=libnone.so,/a/liby.so tls=57/8 ie=
    lib /a/liby.so tls=559/1 def=t:tls ie=t
    lib /a/libz.so tls=1600/8 def=t:tls ie=t
    dlopen /a/libx.so
    dlopen /a/libz.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libz.so: ok"));
}

TEST(StaticTls, ATunableEnlargesTheReserve) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so tls=5000 def=t:tls ie=t
    env GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0x2000
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
}

// Falling powers of two fill the reserve exactly, so the steps that fail spell out its size.
TEST(StaticTls, TheReserveIsKnownToTheByte) {
  for (const char* start_up : {"", "program tls=1/1\n", "program tls=40/8\n", "program tls=200/128\n"}) {
    std::string scenario = start_up;
    for (int size = 2048; size != 0; size /= 2) {
      const std::string path = "/a/lib" + std::to_string(size) + ".so";
      scenario += "lib " + path + " def=t:tls ie=t tls=" + std::to_string(size) + "/1\ndlopen " + path + "\n";
    }
    const Outcomes seen = agreed(scenario, glibc_only);
    EXPECT_TRUE(seen.glibc.says("dlopen /a/lib1024.so: ok"));
    EXPECT_FALSE(seen.glibc.says("dlopen /a/lib2048.so: ok"));
  }
}

}  // namespace
}  // namespace elfcheck::test
