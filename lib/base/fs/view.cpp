#include "fs/view.hpp"

#include <algorithm>
#include <utility>

#include "fs/path.hpp"

namespace elfcheck::fs {
namespace {

// Linux's limits.
constexpr int kMaxLinks = 40;
constexpr std::size_t kMaxPathLength = 4095;
constexpr std::size_t kMaxNameLength = 255;

void push_components(std::vector<std::string_view>& pending, std::string_view path) {
  const std::vector<std::string_view> components = split(path, "/");
  pending.insert(pending.end(), components.rbegin(), components.rend());
}

}  // namespace

View::View(std::shared_ptr<const FileSystem> files, std::string working_directory)
    : files_(std::move(files)), working_directory_(std::move(working_directory)) {}

const View::Entry& View::entry_at(const std::string& real_path) const {
  return entries_.get(real_path, [&] {
    Entry entry{.status = files_->status(real_path)};
    if (entry.status && entry.status->type == FileType::symlink) {
      if (auto target = files_->read_link(real_path)) {
        entry.link_target = *std::move(target);
      } else {
        entry.status = target.error();
      }
    }
    return entry;
  });
}

IoResult<Node> View::walk(std::string_view path, bool follow_last) const {
  if (path.empty() || contains(path, std::string_view("\0", 1))) {
    return std::errc::no_such_file_or_directory;
  }
  if (path.size() > kMaxPathLength) {
    return std::errc::filename_too_long;
  }
  // Most paths lie in a folder that an earlier one went through. Entries are kept under paths without links.
  const std::string_view folder = path.substr(0, path.starts_with('/') ? path.rfind('/') : 0);
  const Entry* known = entries_.find(folder);
  const bool starts_in_folder =
      known != nullptr && known->status && known->status->type == FileType::directory;
  std::vector<std::string_view> pending;
  push_components(pending, path.substr(starts_in_folder ? folder.size() : 0));
  if (!path.starts_with('/')) {
    push_components(pending, working_directory_);
  }

  std::string current(starts_in_folder ? folder : "/");
  for (int links = 0; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (name.empty() || name == ".") {
      continue;
    }
    if (name == "..") {
      current.resize(parent_of(current).size());
      continue;
    }
    if (name.size() > kMaxNameLength) {
      return std::errc::filename_too_long;
    }
    std::string next = join_path(current, name);
    const Entry& entry = entry_at(next);
    if (!entry.status) {
      return entry.status.error();
    }
    if (entry.status->type == FileType::symlink && (follow_last || !pending.empty())) {
      if (++links > kMaxLinks) {
        return std::errc::too_many_symbolic_link_levels;
      }
      if (entry.link_target.empty() || contains(entry.link_target, std::string_view("\0", 1))) {
        return std::errc::no_such_file_or_directory;
      }
      if (entry.link_target.starts_with('/')) {
        current = "/";
      }
      push_components(pending, entry.link_target);
    } else if (pending.empty()) {
      return Node{std::move(next), *entry.status};
    } else if (entry.status->type == FileType::directory) {
      current = std::move(next);
    } else {
      return std::errc::not_a_directory;
    }
  }
  const Entry& directory = entry_at(current);
  if (!directory.status) {
    return directory.status.error();
  }
  return Node{std::move(current), *directory.status};
}

IoResult<Node> View::resolve(std::string_view path) const {
  return resolved_.get(path, [&] { return walk(path, true); });
}

IoResult<Node> View::resolve_link(std::string_view path) const { return walk(path, false); }

bool View::is_file(std::string_view path) const {
  const auto node = resolve(path);
  return node && node->status.type == FileType::regular;
}

bool View::is_directory(std::string_view path) const {
  const auto node = resolve(path);
  return node && node->status.type == FileType::directory;
}

std::vector<std::string> View::each_once(std::vector<std::string> paths) const {
  StringSet seen;
  std::erase_if(paths, [&](const std::string& path) { return !seen.insert(real_path(path)).second; });
  return paths;
}

bool View::same_file(std::string_view first, std::string_view second) const {
  const auto one = resolve(first);
  const auto other = resolve(second);
  return one && other && one->status.id == other->status.id;
}

std::string View::real_path(std::string_view path) const {
  auto node = resolve(path);
  return node ? std::move(node->real_path) : normalise(join_path(working_directory_, path));
}

std::string View::tidy(std::string_view path) const {
  const std::string absolute = join_path(working_directory_, path);
  std::string plain = normalise(absolute);
  if (!contains(absolute, "/..") || real_path(plain) == real_path(absolute)) {
    return plain;
  }
  const auto node = resolve_link(absolute);
  return node ? node->real_path : absolute;
}

IoResult<std::string> View::read_link(std::string_view path) const {
  const auto node = resolve_link(path);
  if (!node) {
    return node.error();
  }
  if (node->status.type != FileType::symlink) {
    return std::errc::invalid_argument;
  }
  return entry_at(node->real_path).link_target;
}

IoResult<std::vector<DirectoryEntry>> View::list(std::string_view path) const {
  const auto node = resolve(path);
  if (!node) {
    return node.error();
  }
  if (node->status.type != FileType::directory) {
    return std::errc::not_a_directory;
  }
  auto entries = files_->list(node->real_path);
  if (entries) {
    std::ranges::sort(*entries, {}, &DirectoryEntry::name);
  }
  return entries;
}

const std::optional<StringSet>& View::names_in(std::string_view folder) const {
  return names_.get(folder, [&]() -> std::optional<StringSet> {
    const auto entries = list(folder);
    if (!entries) {
      return std::nullopt;
    }
    StringSet all;
    std::ranges::transform(*entries, std::inserter(all, all.end()), &DirectoryEntry::name);
    return all;
  });
}

bool View::surely_lacks(std::string_view folder, std::string_view name) const {
  const std::optional<StringSet>& names = names_in(folder);
  return names && name.size() <= kMaxNameLength && folder.size() + name.size() <= kMaxPathLength &&
         name != "." && name != ".." && !names->contains(name);
}

IoResult<std::shared_ptr<const File>> View::open(std::string_view path) const {
  const auto node = resolve(path);
  if (!node) {
    return node.error();
  }
  if (node->status.type != FileType::regular) {
    return node->status.type == FileType::directory ? std::errc::is_a_directory : std::errc::invalid_argument;
  }
  return files_->open(node->real_path);
}

IoResult<std::string> View::read(std::string_view path, std::size_t limit) const {
  const auto file = open(path);
  if (!file) {
    return file.error();
  }
  if ((*file)->size() > limit) {
    return std::errc::file_too_large;
  }
  return read_range(**file, 0, limit);
}

IoResult<std::string> View::read_start(std::string_view path, std::size_t count) const {
  const auto file = open(path);
  if (!file) {
    return file.error();
  }
  return read_range(**file, 0, count);
}

std::vector<std::string> View::glob(std::string_view directory, std::string_view pattern) const {
  std::vector<std::string> matches{std::string(pattern.starts_with('/') ? "/" : directory)};
  for (const std::string_view component : split(pattern, "/")) {
    if (component.empty()) {
      continue;
    }
    std::vector<std::string> deeper;
    for (const std::string& parent : matches) {
      if (component.find_first_of("*?") == std::string_view::npos) {
        deeper.push_back(join_path(parent, component));
      } else if (const auto entries = list(parent)) {
        for (const DirectoryEntry& entry : *entries) {
          if (glob_matches(component, entry.name) && (component[0] == '.' || entry.name[0] != '.')) {
            deeper.push_back(join_path(parent, entry.name));
          }
        }
      }
    }
    std::erase_if(deeper, [&](const std::string& path) { return !exists(path); });
    matches = std::move(deeper);
  }
  return matches;
}

IoResult<std::string> read_range(const File& file, std::uint64_t offset, std::size_t count) {
  const std::uint64_t available = offset < file.size() ? file.size() - offset : 0;
  std::string bytes(std::min<std::uint64_t>(count, available), '\0');
  const auto filled = file.read(offset, bytes);
  if (!filled) {
    return filled.error();
  }
  bytes.resize(*filled);
  return bytes;
}

}  // namespace elfcheck::fs
