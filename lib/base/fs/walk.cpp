#include "fs/walk.hpp"

#include <algorithm>
#include <utility>

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::fs {
namespace {

struct Folder {
  std::string path;
  std::string real_path;
};

bool is_kernel_filesystem(const std::string& real_path) {
  return real_path == "/proc" || real_path == "/sys" || real_path == "/dev";
}

}  // namespace

std::vector<UnreadableFolder> walk(const View& view, const std::string& directory, const Control& control,
                                   const Visitor& visit) {
  std::vector<UnreadableFolder> unreadable;
  std::vector<Folder> pending{{directory, view.real_path(directory)}};
  std::size_t visited = 0;
  while (!pending.empty()) {
    control.checkpoint();
    const Folder folder = std::move(pending.back());
    pending.pop_back();
    // Asking the filesystem directly keeps a large tree out of the view's memory.
    auto entries = view.filesystem()->list(folder.real_path);
    if (!entries) {
      unreadable.push_back({folder.path, entries.error()});
      continue;
    }
    visited += entries->size();
    if (visited > kMaxWalkEntries) {
      throw Failure(directory + ": more than " + std::to_string(kMaxWalkEntries) + " files");
    }
    std::ranges::sort(*entries, {}, &DirectoryEntry::name);
    const auto first_subfolder = static_cast<std::ptrdiff_t>(pending.size());
    for (const DirectoryEntry& entry : *entries) {
      std::string path = join_path(folder.path, entry.name);
      if (entry.type != FileType::directory) {
        visit(path, entry);
      } else if (std::string real = join_path(folder.real_path, entry.name);
                 !is_kernel_filesystem(real) && visit(path, entry)) {
        pending.push_back({std::move(path), std::move(real)});
      }
    }
    std::reverse(pending.begin() + first_subfolder, pending.end());
  }
  return unreadable;
}

}  // namespace elfcheck::fs
