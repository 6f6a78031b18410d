#include "stack/lookalike.hpp"

#include <elf.h>

#include <map>

#include "fs/path.hpp"
#include "stack/release.hpp"
#include "support/text.hpp"

namespace elfcheck::stack {
namespace {

constexpr std::size_t kSniffSize = 4096;

bool is_flattened_link(std::string_view text) {
  // Git and zip store the target's name. Cygwin, NTFS and SMB put a mark before it.
  const std::string_view name = trim(text);
  return (name.find_first_of(" \n") == std::string_view::npos && is_library_name(fs::name_of(name))) ||
         text.starts_with("!<symlink>") || text.starts_with("IntxLNK") || text.starts_with("XSym\n");
}

}  // namespace

std::string describe_lookalike(const fs::View& view, const std::string& path) {
  const auto node = view.resolve(path);
  if (!node) {
    const auto target = view.read_link(path);
    return target ? "a dead symlink to " + *target : "";
  }
  if (node->status.type != FileType::regular) {
    return node->status.type == FileType::directory ? "a folder" : "a device or pipe";
  }
  const auto start = view.read_start(path, node->status.size <= kSniffSize ? kSniffSize : SELFMAG);
  if (!start || start->starts_with(ELFMAG)) {
    return {};
  }
  if (start->empty()) {
    return "an empty file";
  }
  if (start->starts_with("version https://git-lfs")) {
    return "a git-lfs pointer, not the file that it stands for";
  }
  if (is_flattened_link(*start)) {
    return "a symlink that a copy flattened into a small text file";
  }
  if (contains(*start, "GROUP") || contains(*start, "INPUT") || contains(*start, "ld script")) {
    return "a linker script, which only the build-time linker understands";
  }
  return start->starts_with("!<ar") ? "a static archive" : "not an ELF file";
}

std::vector<BrokenLink> find_broken_links(const fs::View& view, const elf::Store& store,
                                          const std::string& folder) {
  std::map<std::string, BrokenLink> by_soname;
  for (const std::string& path : view.glob(folder, "*.so.*")) {
    const std::string name(fs::name_of(path));
    const elf::Object* object = is_library_name(name) ? store.find(view, path) : nullptr;
    if (object == nullptr || !object->dynamic.soname || !name.starts_with(*object->dynamic.soname + ".") ||
        contains(*object->dynamic.soname, "/")) {
      continue;
    }
    const std::string link = fs::join_path(folder, *object->dynamic.soname);
    const bool occupied = !describe_lookalike(view, link).empty();
    if (view.is_directory(link) || (!occupied && view.exists(link))) {
      continue;
    }
    // ldconfig would take the newest too.
    BrokenLink& broken = by_soname[link];
    if (broken.target.empty() || release_in_file_name(name) > release_in_file_name(broken.target)) {
      broken = {link, name, occupied};
    }
  }
  std::vector<BrokenLink> links;
  links.reserve(by_soname.size());
  for (auto& entry : by_soname) {
    links.push_back(std::move(entry.second));
  }
  return links;
}

}  // namespace elfcheck::stack
