// What ldconfig is told, what it last wrote, and what it would write now.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "loader/process.hpp"

namespace elfcheck::loader {

struct ConfiguredDirectory {
  std::string directory;
  /// /etc/ld.so.conf or the included file that lists it.
  std::string listed_in;
};

/// In ldconfig's order.
std::vector<ConfiguredDirectory> configured_directories(const fs::View& view);

struct CachedLibrary {
  std::string name;
  std::string path;
};

/// The entries of /etc/ld.so.cache, in its order; none if it is missing or malformed.
std::vector<CachedLibrary> cached_libraries(const System& system);

/// The target after a run of ldconfig: a new cache, and soname links set as ldconfig sets them. `given` are
/// the folders on its command line.
std::shared_ptr<const FileSystem> after_ldconfig(const System& system,
                                                 const std::vector<std::string>& given = {});

}  // namespace elfcheck::loader
