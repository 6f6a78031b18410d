// CUDA toolkits installed outside any package manager's environment.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "support/release.hpp"
#include "support/variables.hpp"

namespace elfcheck::cuda {

/// A release, and the file or symbol that told it.
struct KnownRelease {
  Release release;
  std::string source;

  explicit operator bool() const { return static_cast<bool>(release); }
};

inline constexpr std::array kToolkitVariables{"CUDA_HOME", "CUDA_PATH"};

/// Each toolkit's top folder once: those that the variables name, the usual places, and those that hold one
/// of `library_folders`.
std::vector<std::string> find_toolkits(const fs::View& view, const Variables& variables,
                                       const std::vector<std::string>& library_folders);
std::vector<std::string> toolkit_library_folders(const fs::View& view, const std::string& toolkit);
KnownRelease toolkit_release(const fs::View& view, const std::string& toolkit);
/// What the version.json of the toolkit around `folder` says of one of its parts.
KnownRelease release_in_manifest(const fs::View& view, const std::string& folder, const std::string& key);

/// A prefix that merely holds a wrapper for the compiler or links into another toolkit is none.
bool is_toolkit(const fs::View& view, const std::string& folder);

}  // namespace elfcheck::cuda
