// What conda recorded about an environment's packages.
#pragma once

#include <string>
#include <vector>

#include "fs/view.hpp"

namespace elfcheck::installed {

struct CondaPackage {
  std::string name;
  std::string version;
  std::string build;
  std::string prefix;
  std::string record;
  std::vector<std::string> depends;
  /// The paths of its libraries and programs, and of its Python metadata.
  std::vector<std::string> files;
};

bool may_be_elf(std::string_view path);

std::vector<CondaPackage> read_conda_packages(const fs::View& view, const std::string& prefix);

/// The channel that it came from, in full and without credentials; empty if the record does not tell. A bare
/// name would be looked up on conda's public host, so this is a URL wherever the record has one.
std::string channel_of(const fs::View& view, const CondaPackage& package);

/// The sizes that its record gives for its libraries and programs.
std::vector<std::uint64_t> library_sizes(const fs::View& view, const CondaPackage& package);

/// "conda", "mamba" or "micromamba": the one that last changed the environment.
std::string conda_program(const fs::View& view, const std::string& prefix);

}  // namespace elfcheck::installed
