// What the loader does with a file that it cannot use.
#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(Candidates, ThoseForAnotherMachineAreSkipped) {
  for (const std::string flaw : {"class", "machine"}) {
    const Outcomes seen =
        agreed("lib /b/libx.so\nprogram rpath=/a:/b needs=libx.so\nlib /a/libx.so flaw=" + flaw, glibc_only);
    EXPECT_TRUE(seen.glibc.says("loaded: /b/libx.so"));
  }
}

TEST(Candidates, OtherFlawsEndTheSearch) {
  const std::pair<std::string, std::string> flaws[] = {
      {"short", "/a/libx.so: file too short"},
      {"header-only", "/a/libx.so: cannot read file data"},
      {"magic", "/a/libx.so: invalid ELF header"},
      {"byte-order", "/a/libx.so: ELF file data encoding not little-endian"},
      {"ident-version", "/a/libx.so: ELF file version ident does not match current one"},
      {"os-abi", "/a/libx.so: ELF file OS ABI invalid"},
      {"abi-version", "/a/libx.so: ELF file ABI version invalid"},
      {"padding", "/a/libx.so: nonzero padding in e_ident"},
      {"version", "/a/libx.so: ELF file version does not match current one"},
      {"relocatable", "/a/libx.so: only ET_DYN and ET_EXEC can be loaded"},
      {"header-size", "/a/libx.so: ELF file's phentsize not the expected size"},
      {"executable", "libx.so: cannot dynamically load executable"},
      {"no-segments", "libx.so: object file has no loadable segments"},
      {"no-dynamic", "libx.so: object file has no dynamic section"},
      {"misaligned", "libx.so: ELF load command address/offset not"}};
  for (const auto& [flaw, message] : flaws) {
    const Outcomes seen =
        agreed("lib /b/libx.so\nprogram rpath=/a:/b needs=libx.so\nlib /a/libx.so flaw=" + flaw, glibc_only);
    EXPECT_TRUE(seen.glibc.mentions("error while loading shared libraries: " + message));
  }
}

// Builds differ on these two, so agreement is what matters.
TEST(Candidates, ForeignByteOrderOrSystem) {
  for (const std::string flaw : {"foreign", "other-system"}) {
    const Outcomes seen =
        agreed("lib /b/libx.so\nprogram rpath=/a:/b needs=libx.so\nlib /a/libx.so flaw=" + flaw, glibc_only);
    EXPECT_TRUE(seen.glibc.mentions("libx.so"));
  }
}

TEST(Candidates, AWrongClassIsNamedWhenNothingElseIsFound) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so flaw=class
    program rpath=/a needs=libx.so)",
                               glibc_only);
  EXPECT_TRUE(seen.glibc.says(
      "/bin/program: error while loading shared libraries: libx.so: wrong ELF class: ELFCLASS32"));
}

TEST(Candidates, AFolderIsErrorTwentyOneAtStartUp) {
  const Outcomes seen = agreed(R"(
    dir /a/libx.so
    program rpath=/a needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says(
      "/bin/program: error while loading shared libraries: /a/libx.so: cannot read file data: Error 21"));
  EXPECT_TRUE(seen.musl.mentions("libx.so: Is a directory"));
}

TEST(Candidates, AFolderIsSpelledOutByDlerror) {
  const Outcomes seen = agreed(R"(
    dir /a/libx.so
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.mentions("cannot read file data: Is a directory"));
}

TEST(Candidates, MuslStopsAtTheFirstFileThatOpens) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so flaw=relocatable
    lib /b/libx.so
    program rpath=/a:/b needs=libx.so)");
  EXPECT_TRUE(
      seen.musl.says("Error loading shared library libx.so: Exec format error (needed by /bin/program)"));
}

TEST(Candidates, APositionIndependentProgramIsRefused) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so pie
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.mentions("cannot dynamically load position-independent executable"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/libx.so: ok"));
}

TEST(Candidates, NoopenBindsOnlyDlopen) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so noopen
    lib /a/liby.so noopen
    program needs=/a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so"));
  EXPECT_TRUE(seen.glibc.mentions("/a/liby.so: shared object cannot be dlopen()ed"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/liby.so: ok"));
}

TEST(ExecutableStack, DlopenMayRefuseIt) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so execstack
    lib /a/liby.so nostack
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.musl.says("dlopen /a/libx.so: ok"));
}

TEST(ExecutableStack, IsFineOnceStartUpMadeIt) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so execstack
    lib /a/liby.so execstack
    program needs=/a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: ok"));
}

TEST(ExecutableStack, ATunableAllowsIt) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so execstack
    env GLIBC_TUNABLES=glibc.rtld.execstack=2
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
}

TEST(ExecutableStack, ATunableForbidsItAtStartUp) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so execstack
    env GLIBC_TUNABLES=glibc.rtld.execstack=0
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(Relr, NeedsItsVersionOfTheCLibrary) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so relr needs=libc.so.6,/a/liby.so call=f@V1//a/liby.so
    lib /a/liby.so def=f@@V1
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: /a/libx.so: DT_RELR without GLIBC_ABI_DT_RELR dependency"));
  EXPECT_TRUE(seen.musl.says("dlopen /a/libx.so: ok"));
}

TEST(Relr, IsCheckedAtStartUpToo) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so relr needs=libc.so.6,/a/liby.so call=f@V1//a/liby.so
    lib /a/liby.so def=f@@V1
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.mentions("/a/libx.so: DT_RELR without GLIBC_ABI_DT_RELR dependency"));
}

TEST(Relr, AnOldCLibraryLacksThatVersion) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so relr needs=libc.so.6 got=f@GLIBC_ABI_DT_RELR/libc.so.6:weak
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen /a/libx.so: ok"));
}

TEST(IsaLevel, OneAboveTheProcessorsStopsStartUp) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so isa=5
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so: CPU ISA level is lower than required"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(IsaLevel, IsCheckedByDlopen) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so isa=5
    lib /a/liby.so isa=2
    dlopen /a/libx.so
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.mentions("/a/libx.so: CPU ISA level is lower than required"));
  EXPECT_TRUE(seen.glibc.says("dlopen /a/liby.so: ok"));
}

}  // namespace
}  // namespace elfcheck::test
