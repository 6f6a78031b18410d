// Which file a name leads to.
#include "loader/harness/compare.hpp"
#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(Identity, ALoadedSonameEndsTheSearch) {
  const Outcomes seen = agreed(R"(
    lib /old/libx.so soname=libx.so
    lib /new/libx.so soname=libx.so
    lib /new/liby.so runpath=$ORIGIN needs=libx.so
    program needs=/old/libx.so,/new/liby.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /old/libx.so /new/liby.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /old/libx.so /new/liby.so /new/libx.so"));
}

TEST(Identity, AFileNameAloneDoesNotMatch) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    program needs=/a/libx.so
    dlopen libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("dlopen libx.so: libx.so: cannot open shared object file: No such file or directory"));
}

TEST(Identity, OneInodeLoadsOnce) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    link /a/liby.so libx.so
    program rpath=/a needs=libx.so,liby.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(Identity, TheProgramNeverMatchesByInode) {
  const Outcomes seen = agreed(R"(
    dlopen /bin/program)",
                               glibc_only);
  EXPECT_TRUE(seen.glibc.mentions("position-independent executable"));
}

TEST(Identity, MuslAnswersToThePosixLibraries) {
  const Outcomes seen = agreed(R"(
    lib /a/libm.so.6
    program rpath=/a needs=libm.so.6)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libm.so.6"));
  EXPECT_TRUE(seen.musl.says("loaded:"));
}

TEST(Search, RpathComesBeforeLibraryPath) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib /b/libx.so
    program rpath=/a needs=libx.so
    env LD_LIBRARY_PATH=/b)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /b/libx.so"));
}

TEST(Search, LibraryPathComesBeforeRunpath) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib /b/libx.so
    program runpath=/a needs=libx.so
    env LD_LIBRARY_PATH=/b)");
  EXPECT_TRUE(seen.glibc.says("loaded: /b/libx.so"));
}

TEST(Search, RunpathThenCacheThenDefaults) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib /c/libx.so
    lib /c/liby.so
    lib $DEFAULT/liby.so
    lib $DEFAULT/libz.so
    cache libx.so /c/libx.so
    cache liby.so /c/liby.so
    program runpath=/a needs=libx.so,liby.so,libz.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so /c/liby.so $DEFAULT/libz.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so $DEFAULT/liby.so $DEFAULT/libz.so"));
}

TEST(Search, RpathIsInheritedPastARunpath) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so runpath=/b needs=liby.so
    lib /b/liby.so needs=libz.so
    lib /a/libz.so
    program rpath=/a needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so /b/liby.so /a/libz.so"));
}

TEST(Search, RunpathIsNotInherited) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so needs=liby.so
    lib /a/liby.so
    program runpath=/a needs=libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: liby.so: cannot open shared "
                      "object file: No such file or directory"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so /a/liby.so"));
}

TEST(Search, ARunpathTurnsOffEveryRpath) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so rpath=/a runpath=/none needs=liby.so
    lib /a/liby.so
    program rpath=/a needs=libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: liby.so: cannot open shared "
                      "object file: No such file or directory"));
}

TEST(Search, DlopenUsesItsCallersPathsButDoesNotPassThemOn) {
  const Outcomes seen = agreed(R"(
    lib /a/libcaller.so rpath=/b
    lib /b/libx.so
    lib /b/liby.so needs=libz.so
    lib /b/libz.so
    program needs=/a/libcaller.so
    dlopen libx.so from=/a/libcaller.so
    dlopen liby.so from=/a/libcaller.so)");
  EXPECT_TRUE(seen.glibc.says("dlopen libx.so: ok"));
  EXPECT_TRUE(
      seen.glibc.says("dlopen liby.so: libz.so: cannot open shared object file: No such file or directory"));
  EXPECT_TRUE(
      seen.musl.says("dlopen libx.so: Error loading shared library libx.so: No such file or directory"));
}

TEST(Search, AnEmptyEntryIsTheWorkingDirectory) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    program needs=libx.so
    cwd /a
    env LD_LIBRARY_PATH=/none;)");
  EXPECT_TRUE(seen.glibc.says("loaded: libx.so"));
  EXPECT_TRUE(seen.musl.mentions("Error loading shared library libx.so"));
}

TEST(Search, AnEmptyTagListsNothing) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    program runpath= needs=libx.so
    cwd /a)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: libx.so: cannot open shared "
                      "object file: No such file or directory"));
}

TEST(Search, OnlyClosingSlashesAreTidied) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    program rpath=//a/./// needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: //a/./libx.so"));
}

TEST(Search, NodefaultlibSkipsDefaultsAndTheirCacheEntries) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so nodefaultlib runpath=/a needs=liby.so,libz.so
    lib /c/liby.so
    lib $DEFAULT/libz.so
    cache liby.so /c/liby.so
    cache libz.so $DEFAULT/libz.so
    dlopen /a/libx.so)");
  EXPECT_TRUE(seen.glibc.says(
      "dlopen /a/libx.so: libz.so: cannot open shared object file: No such file or directory"));
}

TEST(Search, OneThatOpensNothingHasNoErrno) {
  const Outcomes seen = agreed(R"(
    lib $DEFAULT/libx.so nodefaultlib needs=libnone.so
    program needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says(
      "/bin/program: error while loading shared libraries: libnone.so: cannot open shared object file"));
}

TEST(Search, ALinkLoopEndsOneList) {
  const Outcomes seen = agreed(R"(
    link /a/libx.so libx.so
    lib /b/libx.so
    lib $DEFAULT/libx.so
    program rpath=/a:/b needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: $DEFAULT/libx.so"));
  EXPECT_TRUE(seen.musl.mentions("Symbolic link loop"));
}

TEST(Search, ARelativeEntryThatIsAFileEndsOneList) {
  const Outcomes seen = agreed(R"(
    file /text text
    lib /b/libx.so
    lib $DEFAULT/libx.so
    program rpath=text:/b needs=libx.so)");
  EXPECT_TRUE(seen.musl.says("loaded: /b/libx.so"));
}

TEST(Search, HwcapsFoldersComeFirst) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib /a/glibc-hwcaps/x86-64-v2/libx.so
    lib /a/glibc-hwcaps/x86-64-v9/libx.so
    program rpath=/a needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/glibc-hwcaps/x86-64-v2/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(Search, LegacyFoldersComeBeforeTheirParent) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so
    lib /a/x86_64/libx.so
    lib /a/tls/libx.so
    program rpath=/a needs=libx.so)");
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so"));
}

TEST(Search, MuslReadsItsPathFileInsteadOfTheDefaults) {
  const Outcomes seen = agreed(R"(
    file /etc/ld-musl-x86_64.path /a:/b
    lib /b/libx.so
    lib $DEFAULT/liby.so
    program needs=libx.so,liby.so)");
  EXPECT_TRUE(seen.musl.says(
      "Error loading shared library liby.so: No such file or directory (needed by /bin/program)"));
}

TEST(Tokens, OriginOfALibraryKeepsLinks) {
  const Outcomes seen = agreed(R"(
    lib /real/libx.so runpath=$ORIGIN needs=liby.so
    link /a/libx.so /real/libx.so
    lib /real/liby.so
    lib /a/liby.so
    program needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /a/libx.so /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /a/libx.so /a/liby.so"));
}

TEST(Tokens, OriginOfTheProgramIsResolved) {
  const Outcomes seen = agreed(R"(
    lib /bin/libx.so
    lib /a/libx.so
    link /a/start /bin/program
    program runpath=${ORIGIN} needs=libx.so
    run /a/start)");
  EXPECT_TRUE(seen.glibc.says("loaded: /bin/libx.so"));
  EXPECT_TRUE(seen.musl.says("loaded: /bin/libx.so"));
}

TEST(Tokens, ExpandInNeededAndInDlopen) {
  const Outcomes seen = agreed(R"(
    lib /bin/libx.so
    lib /bin/liby.so
    program needs=$ORIGIN/libx.so
    dlopen $ORIGIN/liby.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /bin/libx.so /bin/liby.so"));
  EXPECT_TRUE(seen.musl.mentions("Error loading shared library $ORIGIN/libx.so"));
}

TEST(Tokens, LibIsTheLoadersOwn) {
  const Outcomes seen = agreed(R"(
    lib /x/lib/libx.so
    lib /x/lib64/libx.so
    lib /x/lib/x86_64-linux-gnu/libx.so
    lib /x/lib/aarch64-linux-gnu/libx.so
    program rpath=/x/$LIB needs=libx.so)");
  EXPECT_TRUE(seen.glibc.mentions("loaded: /x/lib"));
  EXPECT_TRUE(seen.musl.mentions("Error loading shared library libx.so"));
}

// Intel processors give "haswell" instead, which no file of the target tells.
TEST(Tokens, PlatformIsTheMachine) {
  const auto names_the_machine = [](const RealLoader& loader) {
    return loader.is_emulated() ? loader.runs_probe() : !host_is_intel() || loader.traits().musl;
  };
  const Outcomes seen = agreed(R"(
    lib /x/x86_64/libx.so
    lib /x/aarch64/libx.so
    program rpath=/x/$PLATFORM needs=libx.so)",
                               names_the_machine);
  EXPECT_TRUE(seen.musl.mentions("Error loading shared library libx.so"));
}

TEST(Tokens, UnknownOnesStayAndPunctuationEndsOne) {
  const Outcomes seen = agreed(R"(
    lib /$ORIGINAL/libx.so
    lib /bin-x/liby.so
    program rpath=/$ORIGINAL:$ORIGIN-x needs=libx.so,liby.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /$ORIGINAL/libx.so /bin-x/liby.so"));
}

TEST(Cache, AStaleEntryFallsToTheDefaultsNotToTheNextEntry) {
  const Outcomes seen = agreed(R"(
    lib /c/libx.so
    lib $DEFAULT/libx.so
    cache libx.so /gone/libx.so
    cache libx.so /c/libx.so
    program needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: $DEFAULT/libx.so"));
}

TEST(Cache, DigitsCompareAsNumbers) {
  const Outcomes seen = agreed(R"(
    lib /c/libq.so.1
    cache libq.so.1 /c/libq.so.1
    program needs=libq.so.01)");
  EXPECT_TRUE(seen.glibc.says("loaded: /c/libq.so.1"));
}

TEST(Cache, EntriesOfOtherMachinesAreIgnored) {
  const Outcomes seen = agreed(R"(
    lib /c/libx.so
    cache libx.so /c/libx.so flags=0x803
    program needs=libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: libx.so: cannot open shared "
                      "object file: No such file or directory"));
}

TEST(Cache, TheBestHwcapsEntryWins) {
  const Outcomes seen = agreed(R"(
    lib /c/libx.so
    lib /v2/libx.so
    cache libx.so /c/libx.so
    cache libx.so /v2/libx.so hwcaps=x86-64-v2
    cache libx.so /v9/libx.so hwcaps=x86-64-v9
    program needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /v2/libx.so"));
}

TEST(Cache, HwcapsNamesAreWrittenInOrder) {
  const Outcomes seen = agreed(R"(
    lib /v2/libx.so
    cache libx.so /v2/libx.so hwcaps=x86-64-v2
    cache liby.so /v4/liby.so hwcaps=x86-64-v4
    program needs=libx.so)");
  EXPECT_TRUE(seen.glibc.says("loaded: /v2/libx.so"));
}

TEST(Cache, LegacyCapabilitiesMustBeSupported) {
  const Outcomes seen = agreed(R"(
    lib /c/libx.so
    lib /tls/libx.so
    lib /odd/libx.so
    cache libx.so /odd/libx.so legacy=0x10000000000
    cache libx.so /tls/libx.so legacy=0x8000000000000000
    cache libx.so /c/libx.so
    program needs=libx.so)");
  EXPECT_TRUE(seen.glibc.mentions("loaded: "));
  EXPECT_FALSE(seen.glibc.mentions("/odd/"));
}

TEST(Cache, AMalformedOneIsIgnored) {
  const auto checks_the_count = [](const RealLoader& loader) { return loader.traits().release != 17; };
  const Outcomes seen = agreed(R"(
    file /etc/ld.so.cache glibc-ld.so.cache1.1 and then nonsense of some length to fill a header
    lib $DEFAULT/libx.so
    program needs=libx.so)",
                               checks_the_count);
  EXPECT_TRUE(seen.glibc.says("loaded: $DEFAULT/libx.so"));
}

TEST(Cache, TheLoaderNeverReadsTheConfiguration) {
  const Outcomes seen = agreed(R"(
    file /etc/ld.so.conf /c
    lib /c/libx.so soname=libx.so
    program needs=libx.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: error while loading shared libraries: libx.so: cannot open shared "
                      "object file: No such file or directory"));
}

TEST(Cache, EachFormatThatLdconfigWritesIsRead) {
  const std::string scenario = R"(
    file /etc/ld.so.conf /c
    lib /c/libx.so soname=libx.so
    program needs=libx.so
    ldconfig )";
  const auto glibc_native = [](const RealLoader& loader) {
    return !loader.is_emulated() && glibc_only(loader);
  };
  for (const char* format : {"old", "compat", "new"}) {
    EXPECT_TRUE(agreed(scenario + format, glibc_native).glibc.says("loaded: /c/libx.so")) << format;
  }
}

}  // namespace
}  // namespace elfcheck::test
