// A filesystem built in memory, for what-if changes, wheels and tests.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "elfcheck/filesystem.hpp"
#include "support/text.hpp"

namespace elfcheck::fs {

std::shared_ptr<const File> memory_file(std::string contents);

/// Paths are absolute and normalised. Adding an entry adds the folders above it. Fill it, then share it:
/// only the const methods are safe to call from several threads.
class MemoryFileSystem final : public FileSystem {
 public:
  MemoryFileSystem();

  void add_directory(const std::string& path);
  void add_file(const std::string& path, std::string contents, std::uint32_t mode = 0755);
  /// Adding one `file` under two paths makes a hard link.
  void add_file(const std::string& path, std::shared_ptr<const File> file, std::uint32_t mode = 0755);
  void add_symlink(const std::string& path, std::string target);
  /// The entries of `other` whose paths are wanted. One that is no folder replaces what is there.
  void add_all(const MemoryFileSystem& other, const std::function<bool(std::string_view path)>& is_wanted);

  std::size_t entry_count() const { return entries_.size(); }

  IoResult<FileStatus> status(const std::string& path) const override;
  IoResult<std::string> read_link(const std::string& path) const override;
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override;
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override;

 private:
  struct Entry {
    FileType type = FileType::directory;
    std::uint32_t mode = 0755;
    std::shared_ptr<const File> file;
    std::string link_target;
    std::map<std::string, FileType> children;
  };

  void add(const std::string& path, Entry entry);
  IoResult<const Entry*> find(const std::string& path, FileType type, std::errc otherwise) const;

  StringMap<Entry> entries_;
};

}  // namespace elfcheck::fs
