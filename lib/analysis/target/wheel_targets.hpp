// Lays wheels over a Subject's files as an installer would, and makes them its target.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/options.hpp"
#include "fs/view.hpp"
#include "installed/wheel_tags.hpp"
#include "python/environment.hpp"
#include "support/control.hpp"
#include "target/subject.hpp"
#include "target/wheel.hpp"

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

/// Lays the wheels' files over the subject's, in place of any installed release of the same distributions.
void lay_wheels(Subject& subject, const std::vector<const Wheel*>& wheels, const InstallScheme& scheme);

installed::WheelHost wheel_host_of(const fs::View& view, const python::Environment& environment);

/// Where a file at `path` would be written: links above it are followed as far as they exist.
std::string real_destination(const fs::View& view, std::string_view path);

}  // namespace elfcheck::target
