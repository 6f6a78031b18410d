// What pip recorded about an installed distribution.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fs/view.hpp"
#include "installed/origin.hpp"

namespace elfcheck::installed {

/// A metadata file that could not be used in full.
struct Defect {
  std::string path;
  std::string cause;
};

struct RecordedFile {
  std::string path;
  std::string hash;
  std::uint64_t size = 0;
};

struct Distribution {
  /// Lower case, with dashes.
  std::string name;
  std::string version;
  /// The dist-info or egg-info.
  std::string metadata_path;
  /// Such as "pip", "uv" or "conda".
  std::string installer;
  Origin origin;
  /// The Requires-Dist lines, with a dash in place of a URL. An Environment leaves out those whose marker
  /// rules it out.
  std::vector<std::string> requirements;
  /// The shared libraries in RECORD.
  std::vector<RecordedFile> libraries;
  /// Its top-level modules, and the __init__.py of its top-level packages.
  std::vector<RecordedFile> roots;
  /// If it has no roots, as in a namespace package: its least deep source file. Otherwise empty.
  std::string top_source;
};

std::string canonical_name(std::string_view name);
/// "nvidia-cudnn-cu12 (==8.9.2.26) ; os" gives "nvidia-cudnn-cu12".
std::string required_name(std::string_view requirement);
/// The version after `==`, `~=` or `>=`; empty if there is none.
std::string least_version(std::string_view requirement);

/// The rows of a RECORD that contain `part`, with paths made absolute from the folder `site`.
std::vector<RecordedFile> read_record(std::string_view text, std::string_view site, std::string_view part);

Distribution read_distribution(const fs::View& view, const std::string& metadata_path,
                               std::vector<Defect>& defects);

}  // namespace elfcheck::installed
