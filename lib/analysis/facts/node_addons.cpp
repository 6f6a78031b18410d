// Chooses the native addons of a node_modules folder that are meant for its Node.
#include <algorithm>

#include "facts/facts.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "loader/installation.hpp"

namespace elfcheck::facts {
namespace {

/// Packages bring builds for several machines and C libraries, and choose among them when they are loaded.
bool is_built_for(const elf::Object& addon, const elf::Object& node) {
  const std::optional<bool> for_musl = loader::is_built_for_musl(addon);
  return addon.header.same_machine(node.header) && (!for_musl || for_musl == loader::is_built_for_musl(node));
}

}  // namespace

std::vector<FoundFile> find_addons(const Facts& facts, const Target& target) {
  const elf::Object* node = facts.file(target.program_name);
  if (node == nullptr || !node->interpreter) {
    return {};
  }
  std::vector<FoundFile> addons;
  StringMap<std::size_t> counts_by_folder;
  fs::walk(
      facts.view(), target.path, facts.control, [&](const std::string& path, const DirectoryEntry& entry) {
        const elf::Object* file = entry.name.ends_with(".node") ? facts.file(path) : nullptr;
        if (file != nullptr && file->is_shared_library() && is_built_for(*file, *node)) {
          addons.push_back(
              {.role = Role::addon, .path = path, .request = path, .company = {.host = target.program_name}});
          ++counts_by_folder[std::string(fs::parent_of(path))];
        }
        // node-gyp leaves a second copy of what it builds there.
        return entry.name != "obj.target";
      });
  for (FoundFile& addon : addons) {
    addon.company.has_alternatives = counts_by_folder.find(fs::parent_of(addon.path))->second > 1;
  }
  return addons;
}

}  // namespace elfcheck::facts
