// Which package installed a library or program: from dist-info, conda-meta or the system's database.
#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "elfcheck/report.hpp"
#include "installed/conda.hpp"
#include "installed/databases.hpp"
#include "installed/distribution.hpp"
#include "support/text.hpp"

namespace elfcheck::installed {

struct Owner {
  std::string name;
  std::string version;
  /// "pip", "conda", "dpkg", "rpm" or "apk".
  std::string manager;
  /// The file that says so.
  std::string record;
  /// For pip.
  const Distribution* distribution = nullptr;
  const CondaPackage* conda = nullptr;

  std::string label() const { return name + (version.empty() ? "" : " ") + version + " (" + manager + ")"; }
};

/// Reads each database when a path first calls for it. Safe for several threads.
class Owners {
 public:
  explicit Owners(const fs::View& view) : view_(view) {}

  /// Saves reading the folders' distributions again. Call it before any question.
  void add_site_folders(const std::vector<std::string>& folders,
                        const std::vector<Distribution>& distributions);

  /// Reads the system's database before the first question needs it.
  void read_ahead() const;

  /// Null if no package claims the file.
  const Owner* of(const std::string& path) const;
  std::string label_of(const std::string& path) const;
  std::optional<Package> package_of(const std::string& path) const;
  /// Also for a file that pip's records list too.
  const CondaPackage* conda_package_of(const std::string& path) const;
  const std::vector<CondaPackage>& conda_packages(const std::string& prefix) const;

 private:
  const Owner* look_up(const std::string& path) const;
  void add_distribution(const Distribution& distribution) const;
  void read_databases_above(const std::string& path) const;
  const std::vector<CondaPackage>& read_conda(const std::string& prefix) const;
  void read_system() const;

  const fs::View& view_;
  mutable std::mutex mutex_;
  mutable std::deque<Owner> owners_;
  mutable std::deque<Distribution> stray_distributions_;
  mutable StringMap<std::vector<CondaPackage>> conda_packages_;
  // One for each kind of database, so that who wins does not depend on which was read first.
  mutable StringMap<const Owner*> by_pip_;
  mutable StringMap<const Owner*> by_conda_;
  mutable StringMap<const Owner*> by_system_;
  mutable StringMap<const Owner*> answers_;
  mutable StringSet folders_read_;
  mutable bool system_read_ = false;
};

}  // namespace elfcheck::installed
