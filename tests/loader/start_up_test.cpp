// What start-up loads, and in which order.
#include <unistd.h>

#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(Order, IsBreadthFirst) {
  const Outcomes seen = agreed(R"(
    lib /a/lib1.so needs=lib3.so
    lib /a/lib2.so needs=lib4.so,lib1.so
    lib /a/lib3.so needs=lib5.so
    lib /a/lib4.so
    lib /a/lib5.so needs=lib1.so
    program rpath=/a needs=lib1.so,lib2.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/lib1.so /a/lib2.so /a/lib3.so /a/lib4.so /a/lib5.so"));
}

TEST(Preload, TheVariableComesBeforeTheFile) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f
    lib /a/liby.so def=f
    lib /a/libz.so def=f
    file /etc/ld.so.preload liby.so # libnone.so
    env LD_PRELOAD=/a/libz.so
    program rpath=/a needs=libx.so call=f)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libz.so /a/liby.so /a/libx.so"));
  EXPECT_TRUE(seen.glibc.says("program calls f -> /a/libz.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libz.so /a/libx.so"));
}

TEST(Preload, AFailureOnlyWarns) {
  const Outcomes seen = agreed(R"(
    env LD_PRELOAD=libnone.so)");
  EXPECT_TRUE(
      seen.glibc.says("ERROR: ld.so: object 'libnone.so' from LD_PRELOAD cannot be preloaded (cannot open "
                      "shared object file): ignored.\nloaded:"));
  EXPECT_TRUE(seen.musl.says("loaded:"));
  EXPECT_FALSE(seen.musl.mentions("libnone"));
}

TEST(Filters, TheTargetGoesAhead) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so filter=liby.so def=f
    lib /a/liby.so def=f
    program rpath=/a needs=libx.so got=f)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/liby.so /a/libx.so"));
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("program binds f -> /a/libx.so"));
}

TEST(Filters, AMissingTargetIsFatal) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so filter=libnone.so
    program needs=/a/libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: libnone.so: cannot open shared "
                      "object file: No such file or directory"));
}

TEST(Filters, AMissingAuxiliaryIsIgnored) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so auxiliary=libnone.so
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so"));
}

TEST(Filters, AFailedDlopenMovesNoOlderObject) {
  const Outcomes seen = agreed(R"(
    lib /a/lib0.so needs=libnone.so,lib3.so
    lib /a/lib3.so auxiliary=lib5.so
    lib /a/lib4.so
    lib /a/lib5.so
    program rpath=/a
    dlopen lib5.so
    dlopen lib4.so
    dlopen lib0.so)");
  EXPECT_TRUE(seen.glibc.mentions("No such file or directory\nloaded: /a/lib5.so /a/lib4.so\n"));
}

TEST(Trace, AMissingLibraryKeepsItsPlaceAndHasNoVersions) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=liby.so filter=libnone.so
    lib /a/libz.so rpath=/b needs=liby.so call=f@V9/liby.so
    lib /b/liby.so def=f@@V1
    program needs=/a/libx.so,/a/libz.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: liby.so: cannot open shared "
                      "object file: No such file or directory"));
}

// The emulator would enter secure mode itself, and strip the environment.
bool is_native(const RealLoader& loader) { return !loader.is_emulated(); }

TEST(SecureMode, IgnoresTheEnvironmentsPaths) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can start a program in secure mode";
  }
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib $DEFAULT/libx.so
    lib /a/liby.so
    env LD_LIBRARY_PATH=/a
    env LD_PRELOAD=/a/liby.so
    program needs=libx.so
    secure)",
                               is_native);
  EXPECT_TRUE(seen.glibc.says("loaded: $DEFAULT/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: $DEFAULT/libx.so"));
}

TEST(SecureMode, PreloadsOnlySetUserIdLibraries) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can start a program in secure mode";
  }
  const Outcomes seen = agreed(R"(
    lib $DEFAULT/libx.so
    env LD_PRELOAD=libx.so
    secure)",
                               is_native);
  EXPECT_TRUE(seen.glibc.mentions("object 'libx.so' from LD_PRELOAD cannot be preloaded"));
  EXPECT_TRUE(seen.glibc.says("loaded:"));
}

TEST(SecureMode, DistrustsTheProgramsOrigin) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can start a program in secure mode";
  }
  const Outcomes seen = agreed(R"(
    lib /bin/libx.so
    program runpath=$ORIGIN needs=libx.so
    secure)",
                               is_native);
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: libx.so: cannot open shared "
                      "object file: No such file or directory"));
  EXPECT_TRUE(seen.musl.mentions("Error loading shared library libx.so"));
}

TEST(SecureMode, TrustsALibrarysOrigin) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can start a program in secure mode";
  }
  const Outcomes seen = agreed(R"(
    lib /a/libx.so runpath=$ORIGIN/sub needs=liby.so
    lib /a/sub/liby.so
    program needs=/a/libx.so
    secure)",
                               is_native);
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so /a/sub/liby.so"));
}

TEST(SecureMode, RefusesTokensInNeeded) {
  if (::geteuid() != 0) {
    GTEST_SKIP() << "only root can start a program in secure mode";
  }
  const Outcomes seen = agreed(R"(
    lib /bin/libx.so
    program needs=$ORIGIN/libx.so
    secure)",
                               is_native);
  EXPECT_TRUE(seen.glibc.mentions("DST not allowed in SUID/SGID programs"));
}

}  // namespace
}  // namespace elfcheck::test
