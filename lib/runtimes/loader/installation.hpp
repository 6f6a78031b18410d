// A loader as installed in one target: its traits, and the files that configure it. All the processes that
// it starts share this.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fs/memo.hpp"
#include "loader/cache.hpp"
#include "loader/cpu.hpp"
#include "loader/linkage.hpp"
#include "loader/process.hpp"
#include "loader/traits.hpp"

namespace elfcheck::loader {

/// What depends on file contents alone, and so outlasts a change to the target.
struct LoaderBuild {
  Traits traits;
  fs::Memo<const elf::Object*, std::unique_ptr<const Linkage>> linkages;

  const Linkage& linkage_of(const elf::Object& file) const;
};

/// One entry of a search path.
struct Directory {
  /// With a closing slash, or empty for the working directory.
  std::string prefix;
  bool exists = false;
  /// Why not.
  std::errc error{};
  /// Those of the loader's capability subfolders that are there.
  std::vector<Subfolder> subfolders;
};
using Directories = std::vector<const Directory*>;

class Installation {
 public:
  Installation(const System& system, std::string path, const elf::Object& file, const LoaderBuild& build);

  const std::string& path() const { return path_; }
  const elf::Object& file() const { return file_; }
  const LoaderBuild& build() const { return build_; }
  const Traits& traits() const { return build_.traits; }
  const Cache& cache() const { return cache_; }
  const Directories& default_directories() const { return default_directories_; }
  /// The names in /etc/ld.so.preload.
  const std::vector<std::string>& preloads() const { return preloads_; }

  const Directory& directory(const std::string& prefix) const;
  const Cache::Choice& cached(const std::string& name, int cpu_level) const;

 private:
  std::vector<std::string> configured_defaults() const;

  const fs::View& view_;
  std::string path_;
  const elf::Object& file_;
  const LoaderBuild& build_;
  Cache cache_;
  std::vector<Subfolder> subfolders_;
  fs::Memo<std::string, Directory> directories_;
  std::array<fs::Memo<std::string, Cache::Choice>, kHighestCpuLevel + 1> choices_;
  Directories default_directories_;
  std::vector<std::string> preloads_;
};

struct System::Shared {
  using Builds = fs::Memo<const elf::Object*, std::unique_ptr<const LoaderBuild>>;

  std::shared_ptr<const Builds> builds = std::make_shared<Builds>();
  fs::Memo<std::string, std::unique_ptr<const Installation>> installations;
};

/// Null unless `path` leads to a loader of a known kind.
const Installation* installation_at(const System& system, const std::string& path);

/// The target's loader for the machine and C library of `like`, or else that of its own programs. Null if
/// it has none.
const Installation* installation_for(const System& system, const elf::Object* like);

/// Nothing if the file's dependencies do not tell.
std::optional<bool> is_built_for_musl(const elf::Object& file);

/// Those of the loader's own files that are past the limit on their size, and so count as empty.
std::vector<std::string> oversized_settings(const fs::View& view);

}  // namespace elfcheck::loader
