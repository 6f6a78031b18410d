// A Python wheel, read without unpacking it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "archive/layer.hpp"
#include "archive/reading.hpp"

namespace elfcheck::target {

struct Wheel {
  /// As the dist-info folder spells it.
  std::string distribution;
  /// Such as "cp311-cp311-manylinux2014_x86_64".
  std::vector<std::string> tags;
  /// The files, by their paths in the wheel.
  archive::Entries entries;
};

/// Throws Failure if it is damaged, or is a zip archive of another kind.
Wheel read_wheel(const File& zip, archive::Reading& reading);

/// Where an installer puts each kind of file.
struct InstallScheme {
  std::string prefix;
  std::string site_packages;
};

/// The path that the wheel's entry at `path` is installed as.
std::string installed_path(const std::string& path, const InstallScheme& scheme);

}  // namespace elfcheck::target
