// What a reference can see after each kind of dlopen, and when it is bound.
#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(Scopes, GlobalComesBeforeLocal) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f got=f
    program def=f
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so binds f -> program"));
}

TEST(Scopes, ALocalLibraryIsInvisibleEvenToWhatItOpens) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f
    lib /a/liby.so got=f
    dlopen /a/libx.so
    dlopen /a/liby.so from=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: /a/liby.so: undefined symbol: f"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/liby.so: Error relocating /a/liby.so: f: symbol not found"));
}

TEST(Scopes, DeepbindPutsLocalFirstForAllNewObjects) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f needs=/a/liby.so
    lib /a/liby.so got=f
    program def=f
    dlopen /a/libx.so deepbind)");
  EXPECT_TRUE(seen.glibc.says("/a/liby.so binds f -> /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("/a/liby.so binds f -> program"));
}

TEST(Scopes, SymbolicPutsTheObjectFirst) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so symbolic def=f got=f
    program def=f needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so binds f -> /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("/a/libx.so binds f -> program"));
}

TEST(Scopes, ReopeningAsGlobalPromotesTheClosure) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=/a/liby.so
    lib /a/liby.so def=f
    lib /a/libz.so got=f
    dlopen /a/libx.so
    dlopen /a/libx.so global noload
    dlopen /a/libz.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libz.so binds f -> /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("/a/libz.so binds f -> /a/liby.so"));
}

TEST(Scopes, AReusedObjectGainsTheNewClosure) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so call=f
    lib /a/liby.so def=f needs=/a/libx.so
    dlopen /a/libx.so lazy
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so calls f -> /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("/a/libx.so binds f -> nothing"));
}

TEST(Dlopen, NoloadGivesNoErrorForAFileThatIsThere) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    dlopen /a/libx.so noload)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: not loaded"));
  EXPECT_TRUE(seen.musl.mentions("Library /a/libx.so is not already loaded"));
}

TEST(Dlopen, AFailureRemovesAllThatItLoaded) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=/a/liby.so got=f
    lib /a/liby.so soname=liby.so
    dlopen /a/libx.so global
    dlopen liby.so)");
  EXPECT_TRUE(seen.glibc.says(
      "loaded:\ndlopen liby.so: liby.so: cannot open shared object file: No such file or directory"));
}

TEST(Dlopen, NoAliasIsRecordedAfterAFailure) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so rpath=/a needs=libnone.so,libalias.so
    lib /a/liby.so
    link /a/libalias.so liby.so
    dlopen /a/liby.so
    dlopen /a/libx.so
    dlopen libalias.so)");
  EXPECT_TRUE(seen.glibc.says(
      "dlopen libalias.so: libalias.so: cannot open shared object file: No such file or directory"));
}

TEST(Dlopen, TheVdsoAnswersToItsName) {
  const Outcomes seen =
      agreed(R"(
    dlopen linux-vdso.so.1)",
             [](const RealLoader& loader) { return glibc_only(loader) && !loader.is_emulated(); });
  EXPECT_TRUE(seen.glibc.says("dlopen linux-vdso.so.1: ok"));
}

TEST(Laziness, OnlyCallsWait) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so call=f
    lib /a/liby.so got=f
    dlopen /a/libx.so lazy
    dlopen /a/liby.so lazy)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: /a/liby.so: undefined symbol: f"));
  EXPECT_TRUE(seen.glibc.says(
      "/a/libx.so calls f -> /bin/program: symbol lookup error: /a/libx.so: undefined symbol: f"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/liby.so: ok"));
}

TEST(Laziness, BindNowInAnObjectAffectsOnlyThatObject) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so now needs=/a/liby.so
    lib /a/liby.so call=f
    lib /a/libz.so now call=f
    dlopen /a/libx.so lazy
    dlopen /a/libz.so lazy)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libz.so: /a/libz.so: undefined symbol: f"));
}

TEST(Laziness, TheVariableOverridesRtldLazy) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so call=f
    env LD_BIND_NOW=0
    dlopen /a/libx.so lazy)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: /a/libx.so: undefined symbol: f"));
}

TEST(Laziness, RtldNowLeavesALoadedObjectLazy) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so call=f
    dlopen /a/libx.so lazy
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok\nloaded: /a/libx.so\ndlopen /a/libx.so: ok"));
}

TEST(Laziness, ACallSeesTheScopeOfItsMoment) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f call=f call=g
    lib /a/liby.so def=f def=g
    dlopen /a/libx.so lazy
    dlopen /a/liby.so global)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so calls f -> /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("/a/libx.so binds f -> /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("/a/libx.so binds g -> /a/liby.so"));
}

TEST(Laziness, MuslBindsEverythingAtStartUp) {
  const Outcomes seen = agreed(R"(
    program call=f)");
  EXPECT_TRUE(seen.glibc.says("loaded:"));
  EXPECT_TRUE(seen.musl.says("Error relocating /bin/program: f: symbol not found"));
}

TEST(FirstError, ComesFromTheDeepestDependency) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=liby.so,libz.so got=x
    lib /a/liby.so got=y
    lib /a/libz.so needs=liby.so got=z
    program rpath=/a
    dlopen libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen libx.so: /a/liby.so: undefined symbol: y"));
  EXPECT_TRUE(seen.musl.mentions("Error relocating /a/libx.so: x:"));
}

TEST(FirstError, InACycleFollowsTheLoadersSort) {
  const Outcomes seen = agreed(R"(
    lib /a/lib1.so needs=lib2.so got=a
    lib /a/lib2.so needs=lib3.so got=b
    lib /a/lib3.so needs=lib1.so got=c
    program rpath=/a needs=lib1.so,lib2.so,lib3.so)");
  EXPECT_TRUE(seen.glibc.mentions("symbol lookup error: /a/lib"));
  EXPECT_TRUE(seen.musl.mentions("Error relocating /a/lib1.so"));
}

TEST(FirstError, ATunableRestoresTheOldSort) {
  const Outcomes seen = agreed(R"(
    lib /a/lib1.so needs=lib2.so got=a
    lib /a/lib2.so needs=lib3.so got=b
    lib /a/lib3.so needs=lib1.so got=c
    env GLIBC_TUNABLES=glibc.rtld.dynamic_sort=1
    program rpath=/a needs=lib1.so,lib2.so,lib3.so)");
  EXPECT_TRUE(seen.glibc.mentions("symbol lookup error: /a/lib3.so"));
}

TEST(FirstError, WithinAnObjectFollowsItsTables) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so call=f got=g
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.mentions(": undefined symbol: g"));
  EXPECT_TRUE(seen.musl.mentions("f: symbol not found"));
}

}  // namespace
}  // namespace elfcheck::test
