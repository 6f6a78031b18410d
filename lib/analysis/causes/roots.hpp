// Which causes have one root, such as a preload or a mixture of two releases.
#pragma once

#include <compare>

#include "causes/causes.hpp"

namespace elfcheck::causes {

struct Root {
  /// Of two that explain equally many causes, the earlier is taken.
  enum class Kind {
    /// The file `path` is preloaded.
    preload,
    /// The package `name` has lost files, shares a path with `other`, or lacks its requirement `other`.
    gutted,
    conflict,
    unmet,
    /// The folder `path` has lost its links.
    lost_links,
    /// The component `name` lies in the folders `path` and `other`.
    mixture,
    /// The folder `path` is on the search path and should not be, or the reverse.
    intruding_folder,
    unsearched_folder,
    /// The file `path` lacks what others need.
    lacking_file,
    missing_library,
    driver,
    /// The GPUs `name` have no code.
    gpu,
  };

  Kind kind;
  std::string name;
  std::string path;
  std::string other;

  auto operator<=>(const Root&) const = default;
};

struct Family {
  Root root;
  /// Indexes of two or more errors and warnings, rising.
  std::vector<std::size_t> members;
};

/// In the order of their first members. No cause is in two.
std::vector<Family> find_families(const Facts& facts, const Causes& causes);

}  // namespace elfcheck::causes
