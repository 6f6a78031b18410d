// What the system's package manager has installed.
#pragma once

#include <string>
#include <vector>

#include "fs/view.hpp"

namespace elfcheck::installed {

inline constexpr std::size_t kMaxRpmDatabaseSize = std::size_t{512} << 20;

struct SystemPackage {
  std::string name;
  std::string version;
  /// "dpkg", "rpm" or "apk".
  std::string manager;
  std::string record;
  /// Those that may be programs or libraries.
  std::vector<std::string> files;
};

/// From dpkg, distroless's status.d, apk, and rpm's SQLite database. A damaged one gives what could be read.
std::vector<SystemPackage> read_system_packages(const fs::View& view);

}  // namespace elfcheck::installed
