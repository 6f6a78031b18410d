// The what-if run of ldconfig against this machine's real one.
#include "loader/ldconfig.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fs/host.hpp"
#include "loader/harness/memory_target.hpp"
#include "loader/harness/real_loader.hpp"
#include "support/command.hpp"

namespace elfcheck::loader {
namespace {

// The cache in order, with the file that each entry leads to.
std::vector<std::string> describe_cache(const System& system) {
  std::vector<std::string> lines;
  for (const CachedLibrary& library : cached_libraries(system)) {
    lines.push_back(library.name + " " + library.path + " " + system.view().real_path(library.path));
  }
  return lines;
}

System system_at(const std::string& root) {
  return {std::make_shared<fs::View>(fs::host_filesystem(root)), std::make_shared<elf::Store>()};
}

TEST(Ldconfig, WritesTheCacheAndLinksThatTheRealOneDoes) {
  test::RealLoader& loader = *test::real_loaders().front();
  loader.set_up(R"(
    file /etc/ld.so.conf /b/ # a comment
    lib /b/libx.so.1.9 soname=libx.so.1
    lib /b/libx.so.1.10 soname=libx.so.1
    link /b/libx.so.1 libx.so.1.9
    link /b/libx.so libx.so.1
    lib /b/liby.so.2.0 soname=liby.so.2
    lib /b/libplain.so
    lib /b/plugin.so soname=libplugin.so
    lib /b/libz.so.1 soname=libz.so.1
    lib /b/libz.so.1.1 soname=libz.so.1
    file /b/libtext.so text
    lib /b/glibc-hwcaps/x86-64-v2/libx.so.1 soname=libx.so.1
    lib $DEFAULT/libx.so.1 soname=libx.so.1)");
  const System before = system_at(loader.root());
  const std::vector<std::string> predicted =
      describe_cache(System(std::make_shared<fs::View>(after_ldconfig(before)), before));
  test::run_checked({{"/sbin/ldconfig", "-i", "-r", loader.root()}});
  EXPECT_EQ(predicted, describe_cache(system_at(loader.root())));
  EXPECT_THAT(predicted, testing::Contains("libx.so.1 /b/libx.so.1 /b/libx.so.1.10"));
}

TEST(Ldconfig, ReadsThisMachinesCacheAsTheRealOnePrintsIt) {
  std::vector<std::string> printed;
  const std::string output = test::run_checked({{"/sbin/ldconfig", "-p"}});
  for (const std::string_view line : trimmed_lines(output)) {
    if (const std::size_t arrow = line.find(" => "); arrow != std::string_view::npos) {
      printed.emplace_back(line.substr(arrow + 4));
    }
  }
  std::vector<std::string> read;
  for (const CachedLibrary& library : cached_libraries(system_at("/"))) {
    read.push_back(library.path);
  }
  EXPECT_FALSE(read.empty());
  EXPECT_EQ(read, printed);
}

TEST(Ldconfig, FollowsIncludesInOrderAndSurvivesALoop) {
  test::MemoryTarget target("file /etc/conf.d/b.conf /b\nfile /etc/conf.d/c.conf include /etc/ld.so.conf");
  target.files().add_file("/etc/ld.so.conf", "/first\ninclude conf.d/*.conf\n /last/=libc6\n");
  std::vector<std::string> lines;
  for (const ConfiguredDirectory& entry : configured_directories(target.system().view())) {
    lines.push_back(entry.directory + " " + entry.listed_in);
  }
  EXPECT_THAT(lines, testing::ElementsAre("/first /etc/ld.so.conf", "/b /etc/conf.d/b.conf",
                                          "/last /etc/ld.so.conf"));
}

}  // namespace
}  // namespace elfcheck::loader
