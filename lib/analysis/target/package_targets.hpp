// Lays .deb, .rpm and conda packages over a Subject's files as their managers would.
#pragma once

#include "archive/packages.hpp"
#include "fs/view.hpp"
#include "target/wheel_targets.hpp"

namespace elfcheck::target {

struct PackageFiles {
  std::vector<WheelFile> wheels;
  std::vector<std::pair<WheelFile, archive::PackageFormat>> others;

  bool empty() const { return wheels.empty() && others.empty(); }
};

/// Takes the wheels and the other packages out of `paths`.
PackageFiles take_packages(const fs::View& view, std::vector<std::string>& paths, const Control& control);

/// A conda package goes into `prefix`, or else into an empty one. An installed release is removed first, and
/// no script is run. Returns the programs and libraries to check.
std::vector<Target> install_packages(Subject& subject, const PackageFiles& packages,
                                     const std::string& prefix, const Options& options,
                                     const Control& control);

}  // namespace elfcheck::target
