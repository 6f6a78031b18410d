// The read-only view of a target. Implement it to analyse files that are not on a disk.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "elfcheck/export.h"
#include "elfcheck/result.hpp"

namespace elfcheck {

/// A value, or the `errno` that the system call would have set.
template <typename T>
using IoResult = Result<T, std::errc>;

enum class FileType { regular, directory, symlink, other };

/// Equal for hard links to one file and different otherwise: the loader loads each identity once.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  auto operator<=>(const FileId&) const = default;
};

struct FileStatus {
  /// In `mode`, for a program with file capabilities.
  static constexpr std::uint32_t kHasCapabilities = 1U << 16U;

  FileType type = FileType::other;
  /// Permission bits, with set-user-ID and set-group-ID.
  std::uint32_t mode = 0;
  std::uint64_t size = 0;
  FileId id;
  /// These matter only in an image that runs as another user than root.
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
};

struct DirectoryEntry {
  std::string name;
  FileType type = FileType::other;
};

/// An open regular file. Several threads may read it at once.
class ELFCHECK_API File {
 public:
  virtual ~File() = default;

  virtual std::uint64_t size() const = 0;

  /// Fills `buffer` from `offset` and returns the count, which is short only at the end of the file.
  /// A file that holds only some of its bytes answers `no_message_available` (ENODATA) for the others.
  virtual IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const = 0;
};

/// The library resolves symbolic links itself, so each path it passes is absolute and has no `.`, no `..`
/// and no link before its last component. Calls come from several threads at once.
class ELFCHECK_API FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// Like `lstat`: describes a link, not what it points to.
  virtual IoResult<FileStatus> status(const std::string& path) const = 0;
  virtual IoResult<std::string> read_link(const std::string& path) const = 0;
  /// In any order, without `.` and `..`.
  virtual IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const = 0;
  /// Called for regular files only.
  virtual IoResult<std::shared_ptr<const File>> open(const std::string& path) const = 0;
};

}  // namespace elfcheck
