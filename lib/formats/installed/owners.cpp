#include "installed/owners.hpp"

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::installed {
void Owners::add_site_folders(const std::vector<std::string>& folders,
                              const std::vector<Distribution>& distributions) {
  folders_read_.insert(folders.begin(), folders.end());
  for (const Distribution& distribution : distributions) {
    add_distribution(distribution);
  }
}

void Owners::add_distribution(const Distribution& distribution) const {
  const bool from_conda = distribution.installer == "conda";
  const Owner& owner =
      owners_.emplace_back(Owner{distribution.name, distribution.version, from_conda ? "conda" : "pip",
                                 distribution.metadata_path, from_conda ? nullptr : &distribution});
  for (const RecordedFile& library : distribution.libraries) {
    // Of two wheels that claim a path, the one whose file is there owns it.
    if (const auto [entry, is_new] = by_pip_.try_emplace(library.path, &owner); !is_new) {
      if (const auto node = view_.resolve(library.path); node && node->status.size == library.size) {
        entry->second = &owner;
      }
    }
  }
}

const std::vector<CondaPackage>& Owners::read_conda(const std::string& prefix) const {
  if (!conda_packages_.contains(prefix)) {
    for (const CondaPackage& package : conda_packages_[prefix] = read_conda_packages(view_, prefix)) {
      const Owner& owner = owners_.emplace_back(
          Owner{package.name, package.version, "conda", package.record, nullptr, &package});
      for (const std::string& path : package.files) {
        by_conda_.try_emplace(path, &owner);
      }
    }
  }
  return conda_packages_[prefix];
}

const std::vector<CondaPackage>& Owners::conda_packages(const std::string& prefix) const {
  const std::scoped_lock lock(mutex_);
  return read_conda(prefix);
}

const CondaPackage* Owners::conda_package_of(const std::string& path) const {
  const Owner* owner = of(path);
  if (owner == nullptr || owner->manager != "conda" || owner->conda != nullptr) {
    return owner != nullptr ? owner->conda : nullptr;
  }
  const std::scoped_lock lock(mutex_);
  const auto found = by_conda_.find(view_.tidy(path));
  return found != by_conda_.end() ? found->second->conda : nullptr;
}

void Owners::read_system() const {
  for (const SystemPackage& package : read_system_packages(view_)) {
    const Owner& owner =
        owners_.emplace_back(Owner{package.name, package.version, package.manager, package.record});
    for (const std::string& path : package.files) {
      by_system_.try_emplace(path, &owner);
    }
  }
}

void Owners::read_ahead() const {
  const std::scoped_lock lock(mutex_);
  system_read_ = system_read_ || as_far_as_recorded([&] { read_system(); });
}

void Owners::read_databases_above(const std::string& path) const {
  for (std::string folder(fs::parent_of(path)); folder.size() > 1; folder = fs::parent_of(folder)) {
    if (!folders_read_.insert(folder).second) {
      continue;
    }
    read_conda(folder);
    if (folder.ends_with("-packages")) {
      std::vector<Defect> ignored;
      for (const std::string& metadata : view_.glob(folder, "*.dist-info")) {
        add_distribution(stray_distributions_.emplace_back(read_distribution(view_, metadata, ignored)));
      }
    }
  }
}

const Owner* Owners::look_up(const std::string& path) const {
  const std::string real = view_.real_path(path);
  const auto find = [&](const StringMap<const Owner*>& by_path) -> const Owner* {
    // With a merged /usr, dpkg may know a file by either of its names.
    for (const std::string& name : {real, path, real.starts_with("/usr/") ? real.substr(4) : real}) {
      if (const auto found = by_path.find(name); found != by_path.end()) {
        return found->second;
      }
    }
    return nullptr;
  };
  read_databases_above(path);
  read_databases_above(real);
  for (const Owner* owner : {find(by_pip_), find(by_conda_)}) {
    if (owner != nullptr) {
      return owner;
    }
  }
  const bool in_system = real.starts_with("/usr/") || real.starts_with("/lib") || real.starts_with("/opt/") ||
                         real.starts_with("/bin/") || real.starts_with("/sbin/");
  if (in_system && !system_read_) {
    system_read_ = true;
    read_system();
  }
  return in_system ? find(by_system_) : nullptr;
}

const Owner* Owners::of(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const auto [answer, is_new] = answers_.try_emplace(path, nullptr);
  if (is_new && path.starts_with('/')) {
    answer->second = look_up(view_.tidy(path));
  }
  return answer->second;
}

std::optional<Package> Owners::package_of(const std::string& path) const {
  // In the order of the enumeration.
  const std::vector<std::string_view> managers{"pip", "conda", "dpkg", "rpm", "apk"};
  const Owner* owner = of(path);
  if (owner == nullptr) {
    return std::nullopt;
  }
  return Package{
      owner->name, owner->version,
      static_cast<Package::Manager>(std::ranges::find(managers, owner->manager) - managers.begin())};
}

std::string Owners::label_of(const std::string& path) const {
  const Owner* owner = of(path);
  return owner == nullptr ? std::string() : owner->label();
}

}  // namespace elfcheck::installed
