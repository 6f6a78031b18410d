// The JSON of an image archive: which images it holds, and each one's layers and settings.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "archive/limits.hpp"

namespace elfcheck::image {

struct Platform {
  std::string os;
  std::string architecture;
  std::string variant;
};

struct LayerReference {
  /// In the archive.
  std::string path;
  std::string digest;
  /// The digest is that of the unpacked tar archive, and not of the stored blob.
  bool digest_of_unpacked = false;
  /// The build step, if the image's history tells it.
  std::string created_by;
};

struct ImageSettings {
  std::map<std::string, std::string> variables;
  std::string working_directory;
  std::vector<std::string> entry_point;
  std::vector<std::string> command;
  std::string user;
};

struct Manifest {
  std::vector<std::string> tags;
  Platform platform;
  ImageSettings settings;
  std::vector<LayerReference> layers;
  /// Identifies the image.
  std::string config_digest;
  /// Why the image cannot be read. An index may list platforms whose blobs were left out of the archive,
  /// which is a fault only if one of them is asked for.
  std::string absence;
};

/// Gives the text of a file of the archive, or nothing if it is not there.
using Documents = std::function<std::optional<std::string>(const std::string& path)>;

/// The images of manifest.json and of index.json, each once, without attestations and other artifacts.
/// Throws Failure, naming the document, for bad JSON or a wrong digest.
std::vector<Manifest> read_manifests(const Documents& documents, const archive::Limits& limits);

}  // namespace elfcheck::image
