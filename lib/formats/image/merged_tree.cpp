#include "image/merged_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "archive/failure_context.hpp"
#include "fs/path.hpp"

namespace elfcheck::image {
namespace {

// No disk has this number, and it is not MemoryFileSystem's.
constexpr std::uint64_t kArchiveDevice = std::numeric_limits<std::uint64_t>::max() - 1;
constexpr std::size_t kEveryLayer = 0;
constexpr int kMaxLinks = 40;

constexpr std::string_view kWhiteout = ".wh.";
constexpr std::string_view kOpaque = ".wh..wh..opq";

void push_components(std::vector<std::string_view>& pending, std::string_view path) {
  const std::vector<std::string_view> components = split(path, "/");
  pending.insert(pending.end(), components.rbegin(), components.rend());
}

}  // namespace

FileType MergedTree::Node::type() const {
  if (entry == nullptr || entry->kind == archive::EntryKind::directory) {
    return FileType::directory;
  }
  if (entry->kind == archive::EntryKind::file) {
    return FileType::regular;
  }
  return entry->kind == archive::EntryKind::symlink ? FileType::symlink : FileType::other;
}

MergedTree::MergedTree(const archive::Limits& limits) : limits_(limits) {}

const MergedTree::Node* MergedTree::find(std::string_view real_path) const {
  const Node* node = &root_;
  for (const std::string_view name : split(real_path, "/")) {
    if (!name.empty()) {
      const auto child = node->children.find(name);
      if (child == node->children.end()) {
        return nullptr;
      }
      node = child->second.get();
    }
  }
  return node;
}

std::string MergedTree::resolve(std::string_view path, std::size_t first_layer) const {
  std::vector<std::string_view> pending;
  push_components(pending, path);
  std::string current = "/";
  std::vector<const Node*> trail{&root_};
  for (int links = 0; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (name == ".." && trail.size() > 1) {
      trail.pop_back();
      current.resize(fs::parent_of(current).size());
    }
    if (name.empty() || name == "." || name == "..") {
      continue;
    }
    const Node* node = nullptr;
    if (const Node* folder = trail.back()) {
      const auto child = folder->children.find(name);
      node = child == folder->children.end() ? nullptr : child->second.get();
    }
    if (node == nullptr || node->type() != FileType::symlink || node->layer < first_layer) {
      trail.push_back(node);
      current += current.size() == 1 ? "" : "/";
      current += name;
      continue;
    }
    if (++links > kMaxLinks) {
      throw Failure(describe(std::errc::too_many_symbolic_link_levels));
    }
    if (node->entry->link_target.starts_with('/')) {
      current = "/";
      trail.resize(1);
    }
    push_components(pending, node->entry->link_target);
  }
  return current;
}

MergedTree::Node& MergedTree::make_folders(const std::string& real_path) {
  if (static_cast<std::size_t>(std::ranges::count(real_path, '/')) >= limits_.path_depth) {
    throw Failure(fmt::format("nested deeper than the limit of {} folders", limits_.path_depth));
  }
  Node* node = &root_;
  for (const std::string_view name : split(real_path, "/")) {
    if (name.empty()) {
      continue;
    }
    auto child = node->children.find(name);
    if (child == node->children.end()) {
      if (++implied_folders_ > limits_.entries) {
        throw Failure(fmt::format("more entries than the limit of {}", limits_.entries));
      }
      child = node->children.emplace(name, std::make_unique<Node>()).first;
    }
    // Each layer is unpacked by itself, so the folder that it implies hides what a lower one has by that
    // name.
    if (child->second->type() != FileType::directory && child->second->layer != layers_.size() - 1) {
      child->second = std::make_unique<Node>();
    }
    node = child->second.get();
    if (node->type() != FileType::directory) {
      throw Failure("lies beneath " + std::string(name) + ", which is not a folder");
    }
    // A whiteout later in this layer must leave the folder standing.
    node->layer = layers_.size() - 1;
  }
  return *node;
}

void MergedTree::add(const archive::Entry& entry) {
  const archive::Entry* source = &entry;
  if (entry.kind == archive::EntryKind::hard_link) {
    const std::string target = fs::normalise("/" + entry.link_target);
    const Node* linked =
        find(fs::join_path(resolve(fs::parent_of(target), kEveryLayer), fs::name_of(target)));
    if (linked == nullptr || linked->type() == FileType::directory) {
      throw Failure("a hard link to " + target + ", which is not a file of the image");
    }
    source = linked->entry;
  }
  const std::string folder = resolve(fs::parent_of(entry.path), layers_.size() - 1);
  const std::string_view name = fs::name_of(entry.path);
  std::unique_ptr<Node>& node = make_folders(folder).children[std::string(name)];
  // Only a folder over a folder merges. Anything else replaces, so a folder takes the place of a link.
  if (!node || node->type() != FileType::directory || entry.kind != archive::EntryKind::directory) {
    if (node && node->type() == FileType::directory) {
      note_removal(*node, fs::join_path(folder, name));
    }
    node = std::make_unique<Node>();
  }
  node->entry = source;
  node->layer = layers_.size() - 1;
}

// A layer that turns a folder into a link may also list the folder's old files as removed. Following that
// new link would remove the files that it points to.
void MergedTree::white_out(std::string_view folder, std::string_view marker) {
  const std::string real_folder = fs::normalise(folder);
  const Node* found = find(real_folder);
  if (resolve(folder, layers_.size() - 1) != real_folder ||
      (found != nullptr && found->type() != FileType::directory && found->layer == layers_.size() - 1)) {
    return;
  }
  if (marker == kOpaque) {
    Node& node = make_folders(real_folder);
    for (auto child = node.children.begin(); child != node.children.end();) {
      remove_older(node, real_folder, (child++)->first);
    }
  } else if (found != nullptr) {
    remove_older(make_folders(real_folder), real_folder, marker.substr(kWhiteout.size()));
  }
}

// Whiteouts apply to the layers below, wherever they stand in their own.
void MergedTree::remove_older(Node& folder, const std::string& folder_path, std::string_view name) {
  const auto found = folder.children.find(name);
  if (found == folder.children.end()) {
    return;
  }
  const std::string path = fs::join_path(folder_path, name);
  Node& node = *found->second;
  if (node.layer != layers_.size() - 1) {
    note_removal(node, path);
    folder.children.erase(found);
    return;
  }
  for (auto child = node.children.begin(); child != node.children.end();) {
    remove_older(node, path, (child++)->first);
  }
}

void MergedTree::note_removal(const Node& node, const std::string& path) {
  // One entry may imply hundreds of folders, each with a long path.
  removed_bytes_ += path.size();
  if (removed_bytes_ > limits_.name_bytes) {
    throw Failure(fmt::format("the names of the entries exceed the limit of {} MiB",
                              limits_.name_bytes / archive::kMiB));
  }
  removed_by_.insert_or_assign(path, layers_.size() - 1);
  for (const auto& [name, child] : node.children) {
    note_removal(*child, fs::join_path(path, name));
  }
}

void MergedTree::apply(std::shared_ptr<const archive::Entries> layer) {
  layers_.push_back(std::move(layer));
  // A repeated marker has nothing left to remove, and would walk the folder again each time.
  StringSet markers;
  for (const archive::Entry& entry : *layers_.back()) {
    const std::string_view name = fs::name_of(entry.path);
    archive::naming(entry.path, [&] {
      if (name.starts_with(kWhiteout)) {
        if (markers.insert(entry.path).second) {
          white_out(fs::parent_of(entry.path), name);
        }
      } else if (!name.empty()) {
        add(entry);
      }
    });
  }
}

std::string MergedTree::resolve_or_keep(const std::string& path) const {
  try {
    return resolve(path, kEveryLayer);
  } catch (const Failure&) {
    return path;  // A loop of links leads nowhere else.
  }
}

std::string MergedTree::path_in_layer(const std::string& real_path) const {
  const Node* node = find(real_path);
  return node != nullptr && node->entry != nullptr ? node->entry->path : real_path;
}

std::optional<MergedTree::Change> MergedTree::last_change(const std::string& path) const {
  const auto change_at = [&](const std::string& real_path) -> std::optional<Change> {
    if (const Node* node = find(real_path)) {
      return Change{node->layer, false};
    }
    const auto removal = removed_by_.find(real_path);
    return removal == removed_by_.end() ? std::nullopt : std::optional(Change{removal->second, true});
  };
  if (const auto target = change_at(resolve_or_keep(path)); target && target->removed) {
    return target;
  }
  const auto change =
      change_at(fs::join_path(resolve_or_keep(std::string(fs::parent_of(path))), fs::name_of(path)));
  return change ? change : change_at(path);
}

void MergedTree::collect_short(const Node& node, const std::string& path, const archive::Wanted& wanted,
                               StringSet& paths) const {
  if (node.type() == FileType::regular) {
    const archive::Captured& contents = node.entry->contents;
    if (contents.extent == archive::Captured::Extent::too_little ||
        (contents.extent != archive::Captured::Extent::whole && path != node.entry->path &&
         wanted.is_whole(path, contents.file->size()))) {
      paths.insert(node.entry->path);
    }
  }
  // What a link's name makes source or settings may lie under any name.
  if (node.type() == FileType::symlink && wanted.is_whole(path, 0)) {
    const Node* target = find(resolve_or_keep(path));
    const archive::Captured* contents =
        target != nullptr && target->type() == FileType::regular ? &target->entry->contents : nullptr;
    if (contents != nullptr && contents->extent == archive::Captured::Extent::start &&
        wanted.is_whole(path, contents->file->size())) {
      paths.insert(target->entry->path);
    }
  }
  for (const auto& [name, child] : node.children) {
    collect_short(*child, fs::join_path(path, name), wanted, paths);
  }
}

StringSet MergedTree::kept_too_little(const archive::Wanted& wanted) const {
  StringSet paths;
  collect_short(root_, "/", wanted, paths);
  return paths;
}

IoResult<FileStatus> MergedTree::status(const std::string& path) const {
  const Node* node = find(path);
  if (node == nullptr) {
    return std::errc::no_such_file_or_directory;
  }
  const archive::Entry* entry = node->entry;
  // One layer may be applied twice, so an entry can stand for two folders.
  const void* identity = node->type() == FileType::directory ? static_cast<const void*>(node) : entry;
  FileStatus status{
      .type = node->type(), .mode = 0755, .id = {kArchiveDevice, reinterpret_cast<std::uintptr_t>(identity)}};
  if (entry != nullptr) {
    status.mode = entry->mode;
    status.owner = entry->owner;
    status.group = entry->group;
    status.size = entry->contents.file ? entry->contents.file->size() : entry->link_target.size();
  }
  return status;
}

IoResult<std::string> MergedTree::read_link(const std::string& path) const {
  const Node* node = find(path);
  if (node == nullptr || node->type() != FileType::symlink) {
    return node == nullptr ? std::errc::no_such_file_or_directory : std::errc::invalid_argument;
  }
  return node->entry->link_target;
}

IoResult<std::vector<DirectoryEntry>> MergedTree::list(const std::string& path) const {
  const Node* node = find(path);
  if (node == nullptr || node->type() != FileType::directory) {
    return node == nullptr ? std::errc::no_such_file_or_directory : std::errc::not_a_directory;
  }
  std::vector<DirectoryEntry> entries;
  entries.reserve(node->children.size());
  for (const auto& [name, child] : node->children) {
    entries.push_back({name, child->type()});
  }
  return entries;
}

IoResult<std::shared_ptr<const File>> MergedTree::open(const std::string& path) const {
  const Node* node = find(path);
  if (node == nullptr || node->type() != FileType::regular) {
    return node == nullptr ? std::errc::no_such_file_or_directory : std::errc::invalid_argument;
  }
  return node->entry->contents.file;
}

}  // namespace elfcheck::image
