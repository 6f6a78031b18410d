// Visits everything beneath a folder.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "support/control.hpp"

namespace elfcheck::fs {

inline constexpr std::size_t kMaxWalkEntries = 20'000'000;

struct UnreadableFolder {
  std::string path;
  std::errc error;
};

/// Called with each entry's path; for a folder, the answer says whether to enter it.
using Visitor = std::function<bool(const std::string& path, const DirectoryEntry& entry)>;

/// Goes in name order, a folder's own entries before those of its subfolders. Links are visited and not
/// followed, so there are no loops, and /proc, /sys and /dev are left out. Returns the folders that could
/// not be listed. Throws Failure past kMaxWalkEntries.
std::vector<UnreadableFolder> walk(const View& view, const std::string& directory, const Control& control,
                                   const Visitor& visit);

}  // namespace elfcheck::fs
