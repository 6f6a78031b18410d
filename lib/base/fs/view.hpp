// Path resolution over a FileSystem, as the kernel does it for a process whose root is that filesystem.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "elfcheck/filesystem.hpp"
#include "fs/memo.hpp"
#include "support/text.hpp"

namespace elfcheck::fs {

/// In a FileStatus's mode: the file will not open in this filesystem, although it may in another view of it.
inline constexpr std::uint32_t kWithheld = 1U << 17U;

/// What a path leads to.
struct Node {
  /// Absolute and free of links: what the FileSystem's methods take.
  std::string real_path;
  FileStatus status;
};

/// Remembers every answer, so one analysis sees one state of the target. Safe for several threads.
class View {
 public:
  static constexpr std::size_t kMaxTextSize = std::size_t{64} << 20;

  explicit View(std::shared_ptr<const FileSystem> files, std::string working_directory = "/");

  const std::shared_ptr<const FileSystem>& filesystem() const { return files_; }
  const std::string& working_directory() const { return working_directory_; }

  /// Follows every link, as `stat` does. Absolute links and `..` stay inside the root.
  IoResult<Node> resolve(std::string_view path) const;
  /// Leaves a link in the last component alone, as `lstat` does.
  IoResult<Node> resolve_link(std::string_view path) const;

  bool exists(std::string_view path) const { return static_cast<bool>(resolve(path)); }
  bool is_file(std::string_view path) const;
  bool is_directory(std::string_view path) const;
  bool same_file(std::string_view first, std::string_view second) const;
  /// The path without links, or the absolute path if it leads nowhere.
  std::string real_path(std::string_view path) const;
  /// The first name of each, as a merged /usr gives one folder two.
  std::vector<std::string> each_once(std::vector<std::string> paths) const;
  /// Absolute and without `.` or `..`, keeping the links that a person would recognise where that leaves
  /// the meaning unchanged.
  std::string tidy(std::string_view path) const;

  IoResult<std::string> read_link(std::string_view path) const;
  /// Sorted by name.
  IoResult<std::vector<DirectoryEntry>> list(std::string_view path) const;
  /// From one listing that is remembered; nothing if there is none.
  const std::optional<StringSet>& names_in(std::string_view folder) const;
  /// From that listing, for a search that tries very many names in the folder.
  bool surely_lacks(std::string_view folder, std::string_view name) const;
  /// Gives `is_a_directory` for a folder and `invalid_argument` for a FIFO or device, which is not opened.
  IoResult<std::shared_ptr<const File>> open(std::string_view path) const;
  /// The whole file, or `file_too_large`. A snapshot does not record this: see fs/excerpt.hpp.
  IoResult<std::string> read(std::string_view path, std::size_t limit = kMaxTextSize) const;
  /// At most the first `count` bytes.
  IoResult<std::string> read_start(std::string_view path, std::size_t count) const;

  /// The existing paths beneath the literal `directory` that match `pattern`, sorted. `*` and `?` work
  /// within a component.
  std::vector<std::string> glob(std::string_view directory, std::string_view pattern) const;

 private:
  struct Entry {
    IoResult<FileStatus> status;
    std::string link_target;
  };

  const Entry& entry_at(const std::string& real_path) const;
  IoResult<Node> walk(std::string_view path, bool follow_last) const;

  std::shared_ptr<const FileSystem> files_;
  std::string working_directory_;
  Memo<std::string, Entry, StringHash> entries_;
  Memo<std::string, IoResult<Node>, StringHash> resolved_;
  Memo<std::string, std::optional<StringSet>, StringHash> names_;
};

/// Up to `count` bytes from `offset`.
IoResult<std::string> read_range(const File& file, std::uint64_t offset, std::size_t count);

}  // namespace elfcheck::fs
