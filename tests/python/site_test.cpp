// What an environment is at start-up, judged by the system's Python where that can run the case.
#include <gmock/gmock.h>

#include "fs/host.hpp"
#include "fs/memory.hpp"
#include "python/package.hpp"
#include "support/command.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::python {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Key;

class RealSite : public testing::Test {
 protected:
  RealSite() {
    test::run_checked(
        {{"/usr/bin/python3", "-m", "venv", "--without-pip", "--system-site-packages", disk_ / "env"}});
    folder_ = "lib/python" + answer("'%d.%d' % sys.version_info[:2]") + "/site-packages";
  }

  std::string answer(const std::string& expression, const Variables& variables = {}) const {
    const std::string code = "import importlib.machinery, platform, sys; print(" + expression + ", end='')";
    return test::run_checked({{disk_ / "env/bin/python", "-c", code}, variables, disk_.path()});
  }

  Environment read(const Variables& variables = {}) const {
    return read_environment(fs::View(fs::host_filesystem(), disk_.path()), disk_ / "env", variables);
  }

  void expect_real_search_path(Variables variables) const {
    variables["HOME"] = disk_ / "home";
    EXPECT_EQ(join(read(variables).search_path, ":"), answer("':'.join(sys.path[1:])", variables));
  }

  test::TempDirectory disk_;
  std::string folder_;
};

TEST_F(RealSite, TheBuildIsTheInterpreters) {
  const Environment environment = read();
  EXPECT_EQ(join(environment.extension_suffixes, " "),
            answer("' '.join(importlib.machinery.EXTENSION_SUFFIXES)"));
  EXPECT_EQ(environment.machine, answer("platform.machine()"));
  EXPECT_EQ(environment.base_prefix, answer("sys.base_prefix"));
  EXPECT_EQ(environment.abi_flags, answer("sys.abiflags"));
  EXPECT_EQ(environment.full_release.text(), answer("platform.python_version()"));
  EXPECT_FALSE(environment.is_musl);
}

TEST_F(RealSite, PathFilesAddWhatExistsInTheOrderOfTheirNames) {
  for (const char* folder : {"one", "two", "hidden", "with space"}) {
    disk_.write(std::string(folder) + "/module.py", "");
  }
  const std::string site = "env/" + folder_;
  disk_.write(site + "/b.pth", disk_ / "one\r\n#comment\n/absent\nimport os\n" + disk_ / "with space  \n");
  disk_.write(site + "/a.pth", "../../../../two\n" + disk_ / "one/module.py");
  disk_.write(site + "/.hidden.pth", disk_ / "hidden");
  expect_real_search_path({});
  expect_real_search_path({{"PYTHONPATH", disk_ / "two:/absent::one"}});
  EXPECT_THAT(read().start_up_code, Contains(testing::Field(&StartUpCode::code, "import os")));
}

TEST_F(RealSite, ZeroDoesNotSwitchTheUserSiteOff) {
  disk_.write("home/.local/" + folder_ + "/module.py", "");
  for (const char* value : {"", "0", "00", "1", "no"}) {
    expect_real_search_path({{"PYTHONNOUSERSITE", value}});
  }
}

class Layout : public testing::Test {
 protected:
  void add(std::initializer_list<std::string> paths) {
    std::ranges::for_each(paths, [&](const std::string& path) { files_->add_file(path, ""); });
  }

  void add_ordinary_python() {
    add({"/p/bin/python3.12", "/p/lib/python3.12/lib-dynload/math.cpython-312-x86_64-linux-gnu.so"});
  }

  void add_hook(const std::string& source) {
    add_ordinary_python();
    files_->add_file(site_ + "/hook.pth", "import _editable_hook");
    files_->add_file(site_ + "/_editable_hook.py", source);
  }

  Environment read(const Variables& variables = {}) const {
    return read_environment(fs::View(files_), "/p", variables);
  }

  std::vector<std::string> modules(const Variables& variables = {}) const {
    std::vector<std::string> lines;
    const Packages packages =
        find_packages(fs::View(files_), elf::Store(Parser{}), read(variables), {}, Control());
    for (const Package& package : packages.importable) {
      for (const Extension& extension : package.extensions) {
        lines.push_back(extension.module + " " + replace_all(extension.path, site_ + "/", ""));
      }
    }
    return lines;
  }

  std::shared_ptr<fs::MemoryFileSystem> files_ = std::make_shared<fs::MemoryFileSystem>();
  std::string site_ = "/p/lib/python3.12/site-packages";
};

TEST_F(Layout, TheInterpretersFirstSuffixWinsAndAnotherProcessorsNever) {
  add_ordinary_python();
  add({site_ + "/m.cpython-312-aarch64-linux-gnu.so", site_ + "/m.cpython-312-x86_64-linux-gnu.so",
       site_ + "/m.abi3.so"});
  EXPECT_THAT(modules(), ElementsAre("m m.cpython-312-x86_64-linux-gnu.so"));
}

TEST_F(Layout, ACompiledInitIsItsPackage) {
  add_ordinary_python();
  add({site_ + "/a/b/__init__.abi3.so"});
  EXPECT_THAT(modules(), ElementsAre("a.b a/b/__init__.abi3.so"));
}

TEST_F(Layout, ANamespaceSpansPythonPath) {
  add_ordinary_python();
  add({site_ + "/space/one.abi3.so", "/src/space/two.abi3.so", "/src/build/three.abi3.so"});
  EXPECT_THAT(modules({{"PYTHONPATH", "/src"}}),
              ElementsAre("space.two /src/space/two.abi3.so", "space.one space/one.abi3.so"));
}

TEST_F(Layout, AFreeThreadedBuildHasItsOwnFoldersAndTag) {
  add({"/p/bin/python3.13t", "/p/lib/python3.13t/lib-dynload/math.cpython-313t-x86_64-linux-musl.so",
       "/p/lib/python3.13t/site-packages/a.py", "/p/lib/python3.13/site-packages/a.py"});
  const Environment environment = read();
  EXPECT_EQ(environment.abi_flags, "t");
  EXPECT_TRUE(environment.is_musl);
  EXPECT_EQ(environment.extension_suffixes.at(0), ".cpython-313t-x86_64-linux-musl.so");
  EXPECT_THAT(environment.site_folders, ElementsAre("/p/lib/python3.13t/site-packages"));
}

TEST_F(Layout, SetuptoolsHookComesAfterTheSearchPath) {
  add_hook("\nMAPPING = {'a': '/src/it\\'s', 'b': '/src/b'}\nNAMESPACES = {}\nclass _EditableFinder: pass");
  add({"/src/it's/__init__.py", "/src/it's/m.abi3.so", "/src/b/__init__.py", site_ + "/b.py"});
  EXPECT_THAT(read().editable_modules, ElementsAre(Key("a")));
  EXPECT_THAT(read().start_up_code, IsEmpty());
  EXPECT_THAT(modules(), ElementsAre("a.m /src/it's/m.abi3.so"));
}

TEST_F(Layout, ScikitBuildJoinsSourcesAndInstalledFiles) {
  add_hook(
      "class ScikitBuildRedirectingFinder: pass\n"
      "install({'a': '/src/a/__init__.py'}, {'a.m': 'a/m.abi3.so'}, None, False, True, [], [])");
  add({"/src/a/__init__.py", site_ + "/a/m.abi3.so"});
  EXPECT_THAT(read().editable_modules.at("a").folders, ElementsAre("/src/a", site_ + "/a"));
  EXPECT_THAT(modules(), ElementsAre("a.m a/m.abi3.so"));
}

TEST_F(Layout, MesonsPlanNamesTheFilesOfItsBuildFolder) {
  add_hook(
      "class MesonpyMetaFinder(Base): pass\ninstall(\n  'a',\n  {'a'},\n  '/b',\n  ['ninja'],\n  False,\n)");
  files_->add_file("/b/meson-info/intro-install_plan.json",
                   R"({"targets": {"/b/m.abi3.so": {"destination": "{py_platlib}/a/in/m.abi3.so"}},
                       "install_subdirs": {"/src/a": {"destination": "{py_purelib}/a"}}, "odd": [1]})");
  add({"/src/a/__init__.py", "/b/m.abi3.so"});
  EXPECT_EQ(read().editable_modules.at("a").file, "/src/a/__init__.py");
  EXPECT_THAT(modules(), ElementsAre("a.in.m /b/m.abi3.so"));
}

TEST_F(Layout, AHookThatCannotBeReadIsAGap) {
  add_hook("class _EditableFinder: pass\nNAMESPACES = {}\nMAPPING = {" + std::string(100'000, '['));
  EXPECT_THAT(read().gaps, ElementsAre(testing::Field(&gaps::Gap::file, testing::EndsWith("hook.pth"))));
}

}  // namespace
}  // namespace elfcheck::python
