#include "target/wanted.hpp"

#include <fmt/core.h>

#include "archive/limits.hpp"
#include "cuda/release_reader.hpp"
#include "cuda/static_runtime.hpp"
#include "elf/charsets.hpp"
#include "elf/gpu_code.hpp"
#include "elf/node_abi.hpp"
#include "installed/databases.hpp"
#include "machine_code/dlopen_calls.hpp"
#include "python/embedded_imports.hpp"
#include "python/numpy_use.hpp"
#include "shell/dialect.hpp"

namespace elfcheck::target {
namespace {

constexpr std::uint64_t kMaxMetadataSize = 64 * archive::kMiB;
constexpr std::uint64_t kMaxSourceSize = 16 * archive::kMiB;
// Flattened links and linker scripts.
constexpr std::uint64_t kMaxFakeLibrarySize = 4096;
static_assert(cuda::kVersionSymbolBytes <= archive::Wanted::kSymbolBytes);

}  // namespace

archive::Wanted wanted_by(const recipes::Recipes& recipes) {
  // Source counts wherever it lies: uv and conda unpack into a cache and install hard links from there.
  archive::Wanted wanted{
      .whole = {{"*.py", kMaxSourceSize},
                {"*.pyx", kMaxSourceSize},
                {"*.conf", kMaxSourceSize},
                {"*/bin/sh", shell::kMaxShellSize},
                {"*/bin/dash", shell::kMaxShellSize},
                {"*/rpmdb.sqlite", installed::kMaxRpmDatabaseSize},
                {"*.so*", kMaxFakeLibrarySize},
                {fmt::format("*/{}.so*", library_stem(recipes.driver.library)), cuda::kMaxStubSize}},
      .files_with_symbols = {cuda::kFilesWithVersionSymbols},
      .symbols = {cuda::kVersionSymbols.begin(), cuda::kVersionSymbols.end()},
      .with_constants = {{"*.so", python::kMaxSearchedExtension}},
      .symbol_prefix_for_constants = "PyInit_",
      .summarisers = {machine_code::dlopen_summariser(), elf::gpu_code_summariser(),
                      cuda::runtime_release_summariser(), cuda::static_runtime_summariser(),
                      python::numpy_use_summariser(), elf::node_abi_summariser(), elf::charset_summariser()}};
  for (const char* glob : {"*.dist-info/METADATA",
                           "*.dist-info/RECORD",
                           "*.dist-info/INSTALLER",
                           "*.dist-info/WHEEL",
                           "*.dist-info/direct_url.json",
                           "*.egg-info/PKG-INFO",
                           "*.pth",
                           "*-packages/*.start",
                           "*/meson-info/intro-install_plan.json",
                           "*/include/python*/patchlevel.h",
                           "*/conda-meta/state",
                           "*/conda-meta/history",
                           "*/os-release",

                           "*/etc/conda/env_vars.d/*",
                           "*/pyvenv.cfg",
                           "*/conda-meta/*.json",
                           "/var/lib/dpkg/status",
                           "/var/lib/dpkg/status.d/*",
                           "*/lib/apk/db/installed",
                           "*/etc/passwd",
                           "*/etc/group",
                           "*.sh",
                           "*.bash",
                           "/etc/default/*",
                           "*/bin/activate",
                           "*profile",
                           "*bashrc",
                           "*/.bash_login",
                           "*/etc/shinit*",
                           "*/.singularity.d/*",
                           "/info/index.json",
                           "/var/lib/dpkg/info/*.list",
                           "/etc/ld.so.*",
                           "*/etc/ld-musl-*.path",
                           "*/version.json",
                           "*/version.txt"}) {
    wanted.whole.push_back({glob, kMaxMetadataSize});
  }
  const auto add = [&](const std::string& pattern) {
    if (!pattern.empty() && !pattern.ends_with(".py")) {
      wanted.whole.push_back({fs::normalise("/*/" + pattern).substr(1), kMaxMetadataSize});
    }
  };
  for (const recipes::PackageRecipe& package : recipes.packages) {
    add(package.release_file);
    std::ranges::for_each(package.steps, add, &recipes::RecipeStep::names_in);
    std::ranges::for_each(package.built_with, add, &recipes::BuildSource::file);
  }
  for (const recipes::ComponentRule& component : recipes.components) {
    std::ranges::for_each(component.headers, add);
  }
  for (const recipes::Host& host : recipes.hosts) {
    for (const std::string& glob : host.manifests) {
      wanted.whole.push_back({glob, kMaxMetadataSize});
    }
  }
  return wanted;
}

}  // namespace elfcheck::target
