// Layers applied one on another, as a container runtime applies them.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "archive/layer.hpp"
#include "archive/limits.hpp"
#include "elfcheck/filesystem.hpp"
#include "support/text.hpp"

namespace elfcheck::image {

/// Fill it, then share it: only the const methods are safe for several threads.
class MergedTree final : public FileSystem {
 public:
  struct Change {
    /// Counted from 0, in the order of the calls of apply.
    std::size_t layer = 0;
    bool removed = false;

    bool operator==(const Change&) const = default;
  };

  explicit MergedTree(const archive::Limits& limits = {});

  /// Throws Failure for entries that no runtime could apply.
  void apply(std::shared_ptr<const archive::Entries> layer);

  /// The layer that last wrote or removed `path`. For a link whose target was removed, that removal.
  std::optional<Change> last_change(const std::string& path) const;

  /// The entries, by their paths in the layers, of which less was kept than the analysis may read.
  StringSet kept_too_little(const archive::Wanted& wanted) const;

  /// Of a file. A hard link has that of its original.
  std::string path_in_layer(const std::string& real_path) const;

  IoResult<FileStatus> status(const std::string& path) const override;
  IoResult<std::string> read_link(const std::string& path) const override;
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override;
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override;

 private:
  struct Node {
    /// Hard links share one. Null for a folder that only the paths beneath it imply.
    const archive::Entry* entry = nullptr;
    std::size_t layer = 0;
    std::map<std::string, std::unique_ptr<Node>, std::less<>> children;

    FileType type() const;
  };

  const Node* find(std::string_view real_path) const;
  /// Follows the links that layers from `first_layer` on made. What does not exist is taken as written.
  std::string resolve(std::string_view path, std::size_t first_layer) const;
  std::string resolve_or_keep(const std::string& path) const;
  Node& make_folders(const std::string& real_path);
  void add(const archive::Entry& entry);
  void white_out(std::string_view folder, std::string_view marker);
  void remove_older(Node& folder, const std::string& folder_path, std::string_view name);
  void note_removal(const Node& node, const std::string& path);
  void collect_short(const Node& node, const std::string& path, const archive::Wanted& wanted,
                     StringSet& paths) const;

  archive::Limits limits_;
  std::vector<std::shared_ptr<const archive::Entries>> layers_;
  Node root_;
  StringMap<std::size_t> removed_by_;
  std::uint64_t removed_bytes_ = 0;
  std::size_t implied_folders_ = 0;
};

}  // namespace elfcheck::image
