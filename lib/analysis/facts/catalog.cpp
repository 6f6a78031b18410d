#include "facts/catalog.hpp"

#include "fs/path.hpp"
#include "support/release.hpp"

namespace elfcheck::facts {

void Catalog::add_folder(const fs::View& view, const std::string& folder) {
  if (!folders_.insert(view.real_path(folder)).second) {
    return;
  }
  if (const auto entries = view.list(folder)) {
    const std::string tidy = view.tidy(folder);
    for (const DirectoryEntry& entry : *entries) {
      if (entry.type != FileType::directory && is_library_name(entry.name)) {
        add_file(fs::join_path(tidy, entry.name));
      }
    }
  }
}

void Catalog::add_file(const std::string& path) { by_name_[std::string(fs::name_of(path))].push_back(path); }

std::vector<std::string> Catalog::copies_of(const fs::View& view, std::string_view name,
                                            std::size_t most) const {
  std::vector<std::string> copies;
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    StringSet seen;
    for (const std::string& path : found->second) {
      if (copies.size() == most) {
        break;
      }
      if (view.is_file(path) && seen.insert(view.real_path(path)).second) {
        copies.push_back(path);
      }
    }
  }
  return copies;
}

std::vector<std::string> Catalog::starting_with(std::string_view prefix) const {
  std::vector<std::string> paths;
  for (auto entry = by_name_.lower_bound(prefix); entry != by_name_.end() && entry->first.starts_with(prefix);
       ++entry) {
    paths.insert(paths.end(), entry->second.begin(), entry->second.end());
  }
  return paths;
}

}  // namespace elfcheck::facts
