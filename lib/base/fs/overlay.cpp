#include "fs/overlay.hpp"

#include <utility>

#include "fs/memory.hpp"
#include "fs/path.hpp"

namespace elfcheck::fs {
namespace {

class Overlay final : public FileSystem {
 public:
  Overlay(std::shared_ptr<const FileSystem> lower, std::shared_ptr<const FileSystem> upper, StringSet removed)
      : lower_(std::move(lower)), upper_(std::move(upper)), removed_(std::move(removed)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    IoResult<FileStatus> above = upper_->status(path);
    if (is_removed(path) || (above && above->type != FileType::directory)) {
      return above;
    }
    // A merged folder keeps its identity and permissions.
    IoResult<FileStatus> below = lower_->status(path);
    return !above || (below && below->type == FileType::directory) ? below : above;
  }

  IoResult<std::string> read_link(const std::string& path) const override {
    return holder_of(path).read_link(path);
  }

  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    auto above = upper_->list(path);
    if (is_removed(path)) {
      return above;
    }
    auto below = lower_->list(path);
    if (!below) {
      return above ? above : below;
    }
    std::vector<DirectoryEntry> merged = above ? *std::move(above) : std::vector<DirectoryEntry>();
    StringSet hiding;
    for (const DirectoryEntry& entry : merged) {
      hiding.insert(entry.name);
    }
    for (DirectoryEntry& entry : *below) {
      if (!hiding.contains(entry.name) && !removed_.contains(join_path(path, entry.name))) {
        merged.push_back(std::move(entry));
      }
    }
    return merged;
  }

  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return holder_of(path).open(path);
  }

  /// The same as `upper` and `removed` laid over this one, but as one layer. Null if that is not worth a
  /// copy.
  std::shared_ptr<const FileSystem> joined_with(const FileSystem& upper, const StringSet& removed) const {
    const auto* earlier = dynamic_cast<const MemoryFileSystem*>(upper_.get());
    const auto* later = dynamic_cast<const MemoryFileSystem*>(&upper);
    if (earlier == nullptr || later == nullptr ||
        earlier->entry_count() + later->entry_count() + removed_.size() > kMaxJoinedEntries) {
      return nullptr;
    }
    StringSet all_removed = removed_;
    all_removed.insert(removed.begin(), removed.end());
    const auto joined = std::make_shared<MemoryFileSystem>();
    joined->add_all(*earlier, [&](std::string_view path) { return !removed.contains(path); });
    joined->add_all(*later, [](std::string_view /*path*/) { return true; });
    return std::make_shared<Overlay>(lower_, joined, std::move(all_removed));
  }

 private:
  static constexpr std::size_t kMaxJoinedEntries = 2048;

  bool is_removed(std::string_view path) const {
    for (; !removed_.empty() && path.size() > 1; path = parent_of(path)) {
      if (removed_.contains(path)) {
        return true;
      }
    }
    return false;
  }

  const FileSystem& holder_of(const std::string& path) const {
    return upper_->status(path) || is_removed(path) ? *upper_ : *lower_;
  }

  std::shared_ptr<const FileSystem> lower_;
  std::shared_ptr<const FileSystem> upper_;
  StringSet removed_;
};

class Mount final : public FileSystem {
 public:
  Mount(std::shared_ptr<const FileSystem> lower, std::shared_ptr<const FileSystem> upper, std::string place)
      : lower_(std::move(lower)), upper_(std::move(upper)), place_(std::move(place)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    return holder_of(path).status(inside(path));
  }
  IoResult<std::string> read_link(const std::string& path) const override {
    return holder_of(path).read_link(inside(path));
  }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return holder_of(path).list(inside(path));
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return holder_of(path).open(inside(path));
  }

 private:
  const FileSystem& holder_of(const std::string& path) const {
    return is_within(path, place_) ? *upper_ : *lower_;
  }
  std::string inside(const std::string& path) const {
    return path == place_ ? "/" : is_within(path, place_) ? path.substr(place_.size()) : path;
  }

  std::shared_ptr<const FileSystem> lower_;
  std::shared_ptr<const FileSystem> upper_;
  std::string place_;
};

class WithRights final : public FileSystem {
 public:
  WithRights(std::shared_ptr<const FileSystem> files, std::string path)
      : files_(std::move(files)), path_(std::move(path)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    IoResult<FileStatus> found = files_->status(path);
    if (found && path == path_) {
      found->mode |= found->type == FileType::directory || (found->mode & 0111U) != 0 ? 0555U : 0444U;
    }
    return found;
  }
  IoResult<std::string> read_link(const std::string& path) const override { return files_->read_link(path); }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return files_->list(path);
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return files_->open(path);
  }

 private:
  std::shared_ptr<const FileSystem> files_;
  std::string path_;
};

}  // namespace

std::shared_ptr<const FileSystem> overlay(std::shared_ptr<const FileSystem> lower,
                                          std::shared_ptr<const FileSystem> upper, StringSet removed) {
  if (!upper) {
    upper = std::make_shared<MemoryFileSystem>();
  }
  // Each layer slows every lookup, and a chain of what-ifs would add one after the other.
  const auto* below = dynamic_cast<const Overlay*>(lower.get());
  if (auto joined = below != nullptr ? below->joined_with(*upper, removed) : nullptr) {
    return joined;
  }
  return std::make_shared<Overlay>(std::move(lower), std::move(upper), std::move(removed));
}

std::shared_ptr<const FileSystem> mount(std::shared_ptr<const FileSystem> lower,
                                        std::shared_ptr<const FileSystem> upper, std::string place) {
  return std::make_shared<Mount>(std::move(lower), std::move(upper), std::move(place));
}

std::shared_ptr<const FileSystem> with_rights(std::shared_ptr<const FileSystem> files, std::string path) {
  return std::make_shared<WithRights>(std::move(files), std::move(path));
}

}  // namespace elfcheck::fs
