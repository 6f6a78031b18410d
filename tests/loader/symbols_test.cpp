// Which definition a reference takes.
#include "loader/harness/expect.hpp"

namespace elfcheck::test {
namespace {

TEST(Versions, AMissingOneStopsStartUp) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f@@V1
    program rpath=/a needs=libv.so call=f@V2/libv.so:weak)");
  EXPECT_TRUE(seen.glibc.says("/bin/program: /a/libv.so: version `V2' not found (required by /bin/program)"));
  EXPECT_TRUE(seen.musl.says("program binds f -> /a/libv.so"));
}

TEST(Versions, AMissingOneFailsDlopen) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f@@V1
    lib /a/libx.so rpath=/a needs=libv.so call=f@V2/libv.so
    dlopen /a/libx.so lazy)");
  EXPECT_TRUE(
      seen.glibc.says("dlopen /a/libx.so: /a/libv.so: version `V2' not found (required by /a/libx.so)"));
}

TEST(Versions, AWeakOneOnlyWarns) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f@@V1
    program rpath=/a needs=libv.so got=f@V2/libv.so:weak:weak-version)");
  EXPECT_TRUE(seen.glibc.mentions("weak version `V2' not found"));
  EXPECT_TRUE(seen.glibc.says("program binds f -> nothing"));
}

TEST(Versions, AProviderThatDefinesNoneWarns) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f needs=libw.so got=g@V1/libw.so
    lib /a/libw.so def=g@@V1
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.mentions("/a/libv.so: no version information available"));
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/libv.so"));
}

TEST(Versions, AProviderWithNoTableAtAllMayAbort) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.mentions("no version information available"));
  EXPECT_TRUE(seen.musl.says("program binds f -> /a/libv.so"));
}

TEST(Versions, ALocalMatchInAProviderWithNoTableMayAbortToo) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f:local
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.mentions("no version information available"));
  EXPECT_TRUE(seen.musl.mentions("f: symbol not found"));
}

TEST(Versions, TheNamedFileMustBeLoadedUnderThatName) {
  const Outcomes seen =
      agreed(R"(
    lib /a/libv.so def=f@@V1
    program needs=/a/libv.so got=f@V1/libv.so)",
             [](const RealLoader& loader) { return loader.traits().has_assertions || loader.traits().musl; });
  EXPECT_TRUE(seen.glibc.mentions("Assertion `needed != NULL' failed!"));
}

TEST(Versions, AnyObjectMayProvideTheVersion) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so versions=V1 needs=libw.so
    lib /a/libw.so def=f@V1
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/libw.so"));
  EXPECT_TRUE(seen.musl.mentions("f: symbol not found"));
}

TEST(Versions, AnUnversionedDefinitionInterposes) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so def=f@@V1
    lib /a/libx.so def=f
    program rpath=/a needs=libx.so,libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/libx.so"));
}

TEST(Versions, TheMessageNamesTheVersion) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so versions=V1
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: symbol lookup error: /bin/program: undefined symbol: f, version V1"));
}

TEST(Versions, ALocalMatchInTheNamedFileLetsTheSearchGoOn) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so versions=V1 def=f@V1:local needs=libw.so
    lib /a/libw.so def=f@@V1
    program rpath=/a needs=libv.so got=f@V1/libv.so)");
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/libw.so"));
}

TEST(Versions, AnUnversionedReferenceTakesTheOldestOrTheDefault) {
  const Outcomes seen = agreed(R"(
    lib /a/libv.so versions=V1,V2,V3 def=f@V1 def=g@V2 def=h@@V3
    program needs=/a/libv.so got=f:weak got=g:weak got=h:weak)");
  EXPECT_TRUE(seen.glibc.says(
      "program binds f -> /a/libv.so\nprogram binds g -> nothing\nprogram binds h -> /a/libv.so"));
  EXPECT_TRUE(seen.musl.says("program binds f -> nothing"));
}

TEST(Definitions, TheFirstWinsEvenIfWeak) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f:weak
    lib /a/liby.so sysv def=f def=g
    program rpath=/a needs=libx.so,liby.so got=f got=g)");
  EXPECT_TRUE(seen.glibc.says("program binds f -> /a/libx.so\nprogram binds g -> /a/liby.so"));
}

TEST(Definitions, LocalHiddenAndZeroOnesDoNotCount) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f:local def=g:hidden def=h:zero
    lib /a/liby.so def=f def=g def=h
    program rpath=/a needs=libx.so,liby.so got=f got=g got=h)");
  EXPECT_TRUE(seen.glibc.says(
      "program binds f -> /a/liby.so\nprogram binds g -> /a/liby.so\nprogram binds h -> /a/liby.so"));
  EXPECT_TRUE(seen.musl.says("program binds g -> /a/libx.so"));
}

TEST(Definitions, AnAbsoluteZeroCounts) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f:zero:absolute
    lib /a/liby.so needs=/a/libx.so got=f got=missing
    dlopen /a/liby.so)");
  EXPECT_TRUE(seen.glibc.mentions(": undefined symbol: missing"));
  EXPECT_TRUE(seen.musl.mentions("f: symbol not found"));
}

TEST(Definitions, AProgramsPltAddressServesAllButCalls) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f
    lib /a/liby.so got=f
    lib /a/libz.so call=f
    program rpath=/a needs=libx.so,liby.so,libz.so call=f:plt-address)");
  EXPECT_TRUE(seen.glibc.says("/a/liby.so binds f -> program"));
  EXPECT_TRUE(seen.glibc.says("/a/libz.so calls f -> /a/libx.so"));
}

TEST(Definitions, AProtectedOneBindsToItself) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f:protected call=f
    program def=f needs=/a/libx.so)");
  EXPECT_TRUE(seen.glibc.says("/a/libx.so calls f -> /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("/a/libx.so binds f -> program"));
}

TEST(Definitions, AUniqueOneCrossesLocalScopes) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=u:unique got=u
    lib /a/liby.so def=u:unique got=u
    dlopen /a/libx.so
    dlopen /a/liby.so deepbind)");
  EXPECT_TRUE(seen.glibc.says("/a/liby.so binds u -> /a/libx.so"));
  EXPECT_TRUE(seen.musl.says("/a/liby.so binds u -> /a/liby.so"));
}

TEST(Copies, SkipTheProgramAndWarnOfGrowth) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=v:big got=v
    program needs=/a/libx.so copy=v)");
  EXPECT_TRUE(
      seen.glibc.says("/bin/program: Symbol `v' has different size in shared object, consider re-linking"));
  EXPECT_TRUE(seen.glibc.says("program binds v -> /a/libx.so"));
  EXPECT_TRUE(seen.glibc.says("/a/libx.so binds v -> program"));
}

TEST(Copies, OfAProtectedVariableWarn) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=v:data:protected
    program needs=/a/libx.so copy=v)");
  EXPECT_TRUE(seen.glibc.mentions("copy relocation against non-copyable protected symbol `v'"));
}

TEST(Copies, OfAProtectedVariableMayDisplaceIt) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=v:data:protected got=v
    program needs=/a/libx.so copy=v)");
  EXPECT_TRUE(seen.glibc.mentions("/a/libx.so binds v -> "));
}

TEST(Copies, AreRefusedByALibraryThatNeedsIndirectAccess) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so indirect-access def=v:data:protected
    program needs=/a/libx.so copy=v)");
  EXPECT_TRUE(seen.glibc.mentions("GNU_PROPERTY_1_NEEDED_INDIRECT_EXTERN_ACCESS"));
}

TEST(IndirectFunctions, WarnWhenTheDefinerIsNotYetRelocated) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so def=f:ifunc needs=liby.so
    lib /a/liby.so got=f
    program rpath=/a needs=libx.so)",
                               [](const RealLoader& loader) { return loader.runs_probe(); });
  EXPECT_TRUE(seen.glibc.says("/bin/program: Relink `/a/liby.so' with `/a/libx.so' for IFUNC symbol `f'"));
  EXPECT_TRUE(seen.musl.mentions("f: symbol not found"));
}

TEST(IndirectFunctions, CannotComeFromTheProgram) {
  const Outcomes seen = agreed(R"(
    lib /a/libx.so got=f
    program def=f:ifunc needs=/a/libx.so)",
                               [](const RealLoader& loader) { return loader.runs_probe(); });
  EXPECT_TRUE(seen.glibc.mentions("unsatisfiable circular dependency"));
}

TEST(Musl, FindsLargeFileNamesAndNoOthersLikeThem) {
  std::string program = "program got=readdir64_r got=printf64:weak got=posix_fallocate64:weak";
  for (const std::string_view name : split(
           "aio_cancel aio_error aio_fsync aio_read aio_return aio_suspend aio_write alphasort creat "
           "fallocate "
           "fgetpos fopen freopen fseeko fsetpos fstat fstatat fstatfs fstatvfs ftello ftruncate ftw "
           "getdents "
           "getrlimit glob globfree lio_listio lockf lseek lstat mkostemp mkostemps mkstemp mkstemps mmap "
           "nftw "
           "open openat posix_fadvise pread preadv prlimit pwrite pwritev readdir scandir "
           "sendfile "
           "setrlimit stat statfs statvfs tmpfile truncate versionsort __fxstat __fxstatat __lxstat __xstat",
           " ")) {
    program.append(" got=").append(name).append("64");
  }
  const Outcomes seen = agreed(program, [](const RealLoader& loader) { return loader.traits().musl; });
  EXPECT_TRUE(seen.musl.says("program binds printf64 -> nothing"));
}

}  // namespace
}  // namespace elfcheck::test
