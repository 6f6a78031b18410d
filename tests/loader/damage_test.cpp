// Files and trees that are broken in every way: each gives a problem, and never a crash or a hang.
#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "elf/reader.hpp"
#include "fs/host.hpp"
#include "fs/overlay.hpp"
#include "fs/walk.hpp"
#include "loader/harness/memory_target.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::loader {
namespace {

using test::MemoryTarget;
using testing::HasSubstr;

constexpr std::string_view kRichLibrary =
    "soname=libx.so rpath=$ORIGIN needs=libc.so.6,/libv.so def=f@@V1 def=t:tls tls=8 call=f@V1 ie=t "
    "got=g@V1//libv.so";

std::vector<Parser> parsers() {
  return elf::lief_is_available() ? std::vector{Parser::builtin, Parser::lief} : std::vector{Parser::builtin};
}

Step open_bytes(const std::string& bytes, Parser parser) {
  MemoryTarget target("lib /libv.so def=g@@V1");
  target.files().add_file("/libx.so", bytes);
  Process process = Process::exec(target.system(parser), "/bin/program", {});
  Step step = process.dlopen({"/libx.so"});
  process.bindings(step.root);
  return step;
}

// The offset of the table that a dynamic tag points to, which in a generated file is its address.
std::size_t table_at(const std::string& bytes, std::int64_t tag) {
  for (std::size_t at = bytes.size() - sizeof(Elf64_Dyn);; at -= sizeof(Elf64_Dyn)) {
    Elf64_Dyn entry{};
    std::memcpy(&entry, &bytes.at(at), sizeof entry);
    if (entry.d_tag == tag) {
      return entry.d_un.d_val;
    }
  }
}

void put(std::string& bytes, std::size_t offset, std::uint32_t value) {
  std::memcpy(&bytes.at(offset), &value, sizeof value);
}

void expect_damage(const std::string& bytes, const std::string& reason) {
  for (const Parser parser : parsers()) {
    const Step step = open_bytes(bytes, parser);
    ASSERT_EQ(step.problems.size(), 1U);
    EXPECT_EQ(step.problems[0].kind, Problem::Kind::damaged_file);
    EXPECT_EQ(step.problems[0].path, "/libx.so");
    EXPECT_THAT(step.problems[0].reason, HasSubstr(reason));
  }
}

TEST(Damage, ALoopInAHashChain) {
  std::string bytes = test::library_bytes("sysv def=f got=missing");
  const std::size_t table = table_at(bytes, DT_HASH);
  for (std::size_t word = 2; word < 7; ++word) {
    put(bytes, table + 4 * word, 1);
  }
  expect_damage(bytes, "DT_HASH");
}

TEST(Damage, ABucketOutsideTheChains) {
  std::string bytes = test::library_bytes("def=f");
  put(bytes, table_at(bytes, DT_GNU_HASH) + 24, 0x7fffffff);
  expect_damage(bytes, "DT_GNU_HASH");
}

// Offsets in version lists are unsigned, so what would be a step back leads out of the file.
TEST(Damage, ALoopInAVersionList) {
  std::string bytes = test::library_bytes(kRichLibrary);
  put(bytes, table_at(bytes, DT_VERDEF) + 28 + offsetof(Elf64_Verdef, vd_next), -28U);
  expect_damage(bytes, "DT_VERDEF");
  bytes = test::library_bytes(kRichLibrary);
  put(bytes, table_at(bytes, DT_VERNEED) + 16 + offsetof(Elf64_Vernaux, vna_next), -16U);
  expect_damage(bytes, "DT_VERNEED");
}

TEST(Damage, EveryTruncationFails) {
  const std::string bytes = test::library_bytes(kRichLibrary);
  for (const Parser parser : parsers()) {
    ASSERT_TRUE(open_bytes(bytes, parser).succeeded);
    for (std::size_t size = 0; size < bytes.size(); size += 7) {
      EXPECT_NE(open_bytes(bytes.substr(0, size), parser).first_failure(), nullptr) << size;
    }
  }
}

TEST(Damage, EveryChangedByteGivesAVerdictWithACause) {
  const std::string sound = test::library_bytes(kRichLibrary);
  for (const Parser parser : parsers()) {
    for (std::size_t at = 0; at < sound.size(); ++at) {
      std::string bytes = sound;
      bytes[at] = static_cast<char>(bytes[at] ^ (at % 2 == 0 ? 0xff : 0x10));
      const Step step = open_bytes(bytes, parser);
      const Problem* failure = step.first_failure();
      EXPECT_TRUE(step.succeeded || !(failure->message + failure->reason).empty()) << at;
    }
  }
}

TEST(Damage, TheAnalysisGoesOnPastIt) {
  MemoryTarget target("program needs=/libx.so,libnone.so,/liby.so\nlib /liby.so");
  target.files().add_file("/libx.so", test::library_bytes(kRichLibrary).substr(0, 1000));
  const Process process = target.exec();
  ASSERT_EQ(process.start_up().problems.size(), 2U);
  EXPECT_EQ(process.start_up().problems[0].kind, Problem::Kind::damaged_file);
  EXPECT_EQ(process.start_up().problems[1].library, "libnone.so");
  EXPECT_NE(process.find_object("/liby.so"), kNoObject);
}

// A real folder laid over a target, for what only a disk can hold.
class OnDisk : public testing::Test {
 protected:
  System system() {
    return {std::make_shared<fs::View>(
                fs::overlay(target_.system().view().filesystem(), fs::host_filesystem(folder_.path()))),
            std::make_shared<elf::Store>()};
  }

  test::TempDirectory folder_;
  MemoryTarget target_{"program needs=/libx.so"};
};

TEST_F(OnDisk, AFifoIsNeverOpened) {
  ASSERT_EQ(::mkfifo((folder_ / "libx.so").c_str(), 0644), 0);
  folder_.write("etc/ld.so.conf", "");
  ASSERT_EQ(::mkfifo((folder_ / "etc/ld.so.cache").c_str(), 0644), 0);
  ASSERT_EQ(::mkfifo((folder_ / "etc/ld.so.preload").c_str(), 0644), 0);
  const System with_fifos = system();
  EXPECT_THAT(Process::exec(with_fifos, "/bin/program", {}).start_up().problems.at(0).reason,
              HasSubstr("FIFO"));
}

TEST_F(OnDisk, AFileThatShrinksBeforeItsSymbolsAreRead) {
  const std::string path = folder_.write("libx.so", test::library_bytes("def=f"));
  const System shrinking = system();
  ASSERT_NE(shrinking.store().find(shrinking.view(), "/libx.so"), nullptr);
  ASSERT_EQ(::truncate(path.c_str(), 100), 0);
  EXPECT_THAT(Process::exec(shrinking, "/bin/program", {}).start_up().problems.at(0).reason,
              HasSubstr("changed size"));
}

TEST_F(OnDisk, AFileThatShrinksWhileItIsOpen) {
  const std::string path = folder_.write("libx.so", test::library_bytes("def=f"));
  const auto file = *fs::View(fs::host_filesystem()).open(path);
  ASSERT_EQ(::truncate(path.c_str(), 600), 0);
  const elf::Reopen reopen = [&] { return IoResult<std::shared_ptr<const File>>(file); };
  EXPECT_THAT(elf::read_in_place(*file, reopen)->damage, HasSubstr("shrank"));
  if (elf::lief_is_available()) {
    EXPECT_THAT(elf::read_with_lief(*file, reopen)->damage, HasSubstr("shrank"));
  }
}

TEST(Damage, ADeviceIsNeverOpened) {
  const System host(std::make_shared<fs::View>(fs::host_filesystem()), std::make_shared<elf::Store>());
  Process process = Process::exec_neutral(host, nullptr, {});
  EXPECT_THAT(process.dlopen({"/dev/zero"}).problems.at(0).reason, HasSubstr("device"));
}

// Root may read anything, so the refusal comes from a filesystem instead of from permissions.
class WithLockedFolder final : public FileSystem {
 public:
  explicit WithLockedFolder(std::shared_ptr<const FileSystem> files) : files_(std::move(files)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    return path.starts_with("/locked/") ? std::errc::permission_denied : files_->status(path);
  }
  IoResult<std::string> read_link(const std::string& path) const override { return files_->read_link(path); }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return path == "/locked" ? std::errc::permission_denied : files_->list(path);
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return files_->open(path);
  }

 private:
  std::shared_ptr<const FileSystem> files_;
};

TEST(Damage, AnUnreadableFolderIsPassedOverAndNamed) {
  MemoryTarget target("lib /locked/libx.so\nlib /a/libx.so\nprogram rpath=/locked:/a needs=libx.so");
  const System locked(
      std::make_shared<fs::View>(std::make_shared<WithLockedFolder>(target.system().view().filesystem())),
      target.system());
  EXPECT_EQ(Process::exec(locked, "/bin/program", {}).objects().at(1).path, "/a/libx.so");
  const auto unreadable =
      fs::walk(locked.view(), "/", {}, [](const std::string&, const DirectoryEntry&) { return true; });
  ASSERT_EQ(unreadable.size(), 1U);
  EXPECT_EQ(unreadable[0].path, "/locked");
}

}  // namespace
}  // namespace elfcheck::loader
