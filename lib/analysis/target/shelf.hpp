// The wheels at hand on this host, which a fix may install.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "elfcheck/options.hpp"
#include "fs/view.hpp"
#include "installed/wheel_tags.hpp"
#include "target/wheel.hpp"

namespace elfcheck::target {

struct ShelvedWheel {
  std::string name;
  std::string version;
  /// A .whl, or the folder into which uv has unpacked one.
  std::string path;
  /// What an installer's --find-links takes. Empty for one from uv's cache, which came from an index.
  std::string folder;

  std::string label() const { return name + " " + version; }
};

struct WheelMetadata {
  std::string requires_python;
  std::vector<std::string> requirements;
};

/// Methods that read a wheel throw Failure if it is damaged.
class Shelf {
 public:
  Shelf(const Options& options, const Control& control, installed::WheelHost host);

  bool is_empty() const { return in_folders_.empty() && caches_.empty(); }
  /// Those whose tags fit the host, the one that pip prefers first.
  const std::vector<ShelvedWheel>& releases_of(const std::string& name);
  /// The distributions in the folders, of which a release has a file whose path matches a glob.
  std::vector<std::string> providers_of(const std::vector<std::string>& globs);

  const WheelMetadata& metadata_of(const ShelvedWheel& wheel);
  /// Whether the first bytes of its library of that file name show that it has no symbol of that name.
  bool surely_lacks(const ShelvedWheel& wheel, std::string_view library, const std::string& symbol);
  const Wheel& read(const ShelvedWheel& wheel);

 private:
  std::vector<std::string> paths_in(const ShelvedWheel& wheel);
  /// Of the first file whose path matches; empty if there is none.
  std::string start_of(const ShelvedWheel& wheel, const std::string& glob, std::size_t count);
  bool fits(std::string_view file_name) const;

  const Control& control_;
  const fs::View files_;
  installed::WheelHost host_;
  archive::Reading reading_;
  std::vector<ShelvedWheel> in_folders_;
  /// Folders of uv's with one folder for each distribution.
  std::vector<std::string> caches_;
  std::map<std::string, std::vector<ShelvedWheel>> releases_;
  std::map<std::string, WheelMetadata> metadata_;
  std::map<std::string, Wheel> wheels_;
};

/// Throws Failure if one that the options name is no folder.
void require_wheel_folders(const Options& options);

}  // namespace elfcheck::target
