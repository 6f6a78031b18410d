#include "facts/places.hpp"

#include <algorithm>

#include "fs/path.hpp"

namespace elfcheck::facts {

Places::Places(const Facts& facts) {
  const auto add = [&](std::string_view folder, const std::string& name) {
    // The system's own folders are where they are in every target.
    if (folder.size() > 1 && folder != "/usr") {
      folders_.emplace_back(folder, name);
      folders_.emplace_back(facts.view().real_path(folder), name);
    }
  };
  for (const Python& python : facts.contents->pythons) {
    std::ranges::for_each(python.environment.site_folders,
                          [&](const std::string& folder) { add(folder, "$SITE"); });
    add(python.environment.prefix, "$PREFIX");
  }
  int count = 0;
  for (const Target& target : facts.subject.targets) {
    const std::string_view folder = fs::parent_of(target.path);
    if (target.kind == Target::Kind::folder) {
      add(target.path, ++count == 1 ? "$TARGET" : "$TARGET" + std::to_string(count));
    } else if (target.kind == Target::Kind::elf_file && target.is_named) {
      const bool is_in_prefix =
          has(std::vector<std::string_view>{"bin", "sbin", "lib", "lib64"}, fs::name_of(folder));
      add(is_in_prefix ? fs::parent_of(folder) : folder, "$TARGET");
    }
  }
  std::ranges::stable_sort(folders_, std::greater<>(), [](const auto& entry) { return entry.first.size(); });
}

std::string Places::of(const std::string& path) const {
  const auto found =
      std::ranges::find_if(folders_, [&](const auto& entry) { return fs::is_within(path, entry.first); });
  return found == folders_.end() ? path : found->second + path.substr(found->first.size());
}

}  // namespace elfcheck::facts
