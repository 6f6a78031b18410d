#include "fs/memory.hpp"

#include <limits>
#include <utility>

#include "fs/path.hpp"

namespace elfcheck::fs {
namespace {

// No disk has this number, so addresses can serve as inodes beside the host's in an overlay.
constexpr std::uint64_t kMemoryDevice = std::numeric_limits<std::uint64_t>::max();

class MemoryFile final : public File {
 public:
  explicit MemoryFile(std::string contents) : contents_(std::move(contents)) {}

  std::uint64_t size() const override { return contents_.size(); }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    return offset >= contents_.size() ? 0 : contents_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::string contents_;
};

}  // namespace

std::shared_ptr<const File> memory_file(std::string contents) {
  return std::make_shared<MemoryFile>(std::move(contents));
}

MemoryFileSystem::MemoryFileSystem() { entries_.emplace("/", Entry{}); }

void MemoryFileSystem::add_directory(const std::string& path) {
  if (!find(path, FileType::directory, std::errc::not_a_directory)) {
    add(path, Entry{});
  }
}

void MemoryFileSystem::add_file(const std::string& path, std::string contents, std::uint32_t mode) {
  add_file(path, memory_file(std::move(contents)), mode);
}

void MemoryFileSystem::add_file(const std::string& path, std::shared_ptr<const File> file,
                                std::uint32_t mode) {
  add(path, {.type = FileType::regular, .mode = mode, .file = std::move(file)});
}

void MemoryFileSystem::add_symlink(const std::string& path, std::string target) {
  add(path, {.type = FileType::symlink, .mode = 0777, .link_target = std::move(target)});
}

void MemoryFileSystem::add_all(const MemoryFileSystem& other,
                               const std::function<bool(std::string_view)>& is_wanted) {
  std::vector<std::string> waiting{"/"};
  while (!waiting.empty()) {
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    for (const auto& [name, type] : other.entries_.at(folder).children) {
      std::string path = join_path(folder, name);
      if (!is_wanted(path)) {
        continue;
      }
      if (type == FileType::directory) {
        add_directory(path);
        waiting.push_back(std::move(path));
      } else {
        add(path, other.entries_.at(path));
      }
    }
  }
}

void MemoryFileSystem::add(const std::string& path, Entry entry) {
  FileType type = entry.type;
  entries_.insert_or_assign(path, std::move(entry));
  for (std::string_view child = path; child.size() > 1; child = parent_of(child)) {
    const auto [parent, created] = entries_.try_emplace(std::string(parent_of(child)));
    const bool was_directory = !created && parent->second.type == FileType::directory;
    if (!was_directory) {
      parent->second = Entry{};
    }
    parent->second.children.insert_or_assign(std::string(name_of(child)), type);
    if (was_directory) {
      return;
    }
    type = FileType::directory;
  }
}

IoResult<const MemoryFileSystem::Entry*> MemoryFileSystem::find(const std::string& path, FileType type,
                                                                std::errc otherwise) const {
  const auto found = entries_.find(path);
  if (found == entries_.end()) {
    return std::errc::no_such_file_or_directory;
  }
  if (found->second.type != type) {
    return otherwise;
  }
  return &found->second;
}

IoResult<FileStatus> MemoryFileSystem::status(const std::string& path) const {
  const auto found = entries_.find(path);
  if (found == entries_.end()) {
    return std::errc::no_such_file_or_directory;
  }
  const Entry& entry = found->second;
  const void* identity = entry.file ? static_cast<const void*>(entry.file.get()) : &entry;
  return FileStatus{.type = entry.type,
                    .mode = entry.mode,
                    .size = entry.file ? entry.file->size() : entry.link_target.size(),
                    .id = {kMemoryDevice, reinterpret_cast<std::uintptr_t>(identity)}};
}

IoResult<std::string> MemoryFileSystem::read_link(const std::string& path) const {
  const auto entry = find(path, FileType::symlink, std::errc::invalid_argument);
  if (!entry) {
    return entry.error();
  }
  return (*entry)->link_target;
}

IoResult<std::vector<DirectoryEntry>> MemoryFileSystem::list(const std::string& path) const {
  const auto entry = find(path, FileType::directory, std::errc::not_a_directory);
  if (!entry) {
    return entry.error();
  }
  std::vector<DirectoryEntry> children;
  for (const auto& [name, type] : (*entry)->children) {
    children.push_back({name, type});
  }
  return children;
}

IoResult<std::shared_ptr<const File>> MemoryFileSystem::open(const std::string& path) const {
  const auto entry = find(path, FileType::regular, std::errc::invalid_argument);
  if (!entry) {
    return entry.error();
  }
  return (*entry)->file;
}

}  // namespace elfcheck::fs
