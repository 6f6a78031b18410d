// Lays wheels over a Subject's files as an installer would, and makes them its target.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/options.hpp"
#include "fs/view.hpp"
#include "support/control.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

struct WheelFile {
  /// For errors.
  std::string name;
  std::shared_ptr<const File> file;
};

/// Into `environment`, a Python environment or site-packages, or else into an empty folder of their own. An
/// installed release of the same distribution is removed first. Returns the target to check.
Target install_wheels(Subject& subject, const std::vector<WheelFile>& files,
                      const std::optional<Target>& environment, const Options& options,
                      const Control& control);

/// Where a file at `path` would be written: links above it are followed as far as they exist.
std::string real_destination(const fs::View& view, std::string_view path);

}  // namespace elfcheck::target
