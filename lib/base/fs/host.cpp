#include "fs/host.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <string_view>
#include <utility>

#include "fs/path.hpp"
#include "fs/shortage.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::fs {
namespace {

std::errc last_error() { return static_cast<std::errc>(errno); }

FileType type_of(mode_t mode) {
  if (S_ISREG(mode)) {
    return FileType::regular;
  }
  if (S_ISDIR(mode)) {
    return FileType::directory;
  }
  return S_ISLNK(mode) ? FileType::symlink : FileType::other;
}

// Read and not mapped: a mapped file that shrinks raises SIGBUS, which a library cannot handle.
class HostFile final : public File {
 public:
  HostFile(int descriptor, std::uint64_t size) : descriptor_(descriptor), size_(size) {}
  HostFile(const HostFile&) = delete;
  HostFile& operator=(const HostFile&) = delete;
  ~HostFile() override { ::close(descriptor_); }

  std::uint64_t size() const override { return size_; }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    std::size_t filled = 0;
    while (filled < buffer.size() && offset < size_ && offset + filled < size_) {
      const ssize_t count = ::pread(descriptor_, buffer.data() + filled, buffer.size() - filled,
                                    static_cast<off_t>(offset + filled));
      if (count == 0) {
        break;
      }
      if (count > 0) {
        filled += static_cast<std::size_t>(count);
      } else if (errno != EINTR) {
        return last_error();
      }
    }
    return filled;
  }

 private:
  int descriptor_;
  std::uint64_t size_;
};

struct DirectoryCloser {
  void operator()(DIR* directory) const { ::closedir(directory); }
};

class HostFileSystem final : public FileSystem {
 public:
  explicit HostFileSystem(std::string root) : prefix_(std::move(root)) {
    while (prefix_.ends_with('/')) {
      prefix_.pop_back();
    }
  }

  IoResult<FileStatus> status(const std::string& path) const override {
    struct stat found{};
    if (::lstat((prefix_ + path).c_str(), &found) != 0) {
      return last_error();
    }
    const bool has_capabilities =
        S_ISREG(found.st_mode) && (found.st_mode & 0111U) != 0 && !contains(name_of(path), ".so") &&
        ::lgetxattr((prefix_ + path).c_str(), "security.capability", nullptr, 0) > 0;
    return FileStatus{
        .type = type_of(found.st_mode),
        .mode = (found.st_mode & 07777U) | (has_capabilities ? FileStatus::kHasCapabilities : 0),
        .size = static_cast<std::uint64_t>(found.st_size),
        .id = {found.st_dev, found.st_ino}};
  }

  IoResult<std::string> read_link(const std::string& path) const override {
    std::array<char, PATH_MAX> target;
    const ssize_t length = ::readlink((prefix_ + path).c_str(), target.data(), target.size());
    if (length < 0) {
      return last_error();
    }
    return std::string(target.data(), static_cast<std::size_t>(length));
  }

  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    const std::unique_ptr<DIR, DirectoryCloser> directory(::opendir((prefix_ + path).c_str()));
    if (!directory) {
      return last_error();
    }
    std::vector<DirectoryEntry> entries;
    for (;;) {
      // readdir returns null both at the end and on an error.
      errno = 0;
      const dirent* entry = ::readdir(directory.get());
      if (entry == nullptr) {
        break;
      }
      const std::string_view name = entry->d_name;
      if (name == "." || name == "..") {
        continue;
      }
      mode_t mode = DTTOIF(entry->d_type);
      // Some filesystems leave the type out of their listings.
      if (struct stat found{};
          entry->d_type == DT_UNKNOWN &&
          ::fstatat(::dirfd(directory.get()), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0) {
        mode = found.st_mode;
      }
      entries.push_back({std::string(name), type_of(mode)});
    }
    if (errno != 0) {
      return last_error();
    }
    return entries;
  }

  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    // The path may have become a FIFO or a link since it was looked at: neither wait nor follow.
    const int descriptor =
        ::open((prefix_ + path).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0) {
      return last_error();
    }
    struct stat found{};
    if (::fstat(descriptor, &found) != 0 || !S_ISREG(found.st_mode)) {
      ::close(descriptor);
      return std::errc::invalid_argument;
    }
    return {std::make_shared<HostFile>(descriptor, static_cast<std::uint64_t>(found.st_size))};
  }

 private:
  std::string prefix_;
};

}  // namespace

std::shared_ptr<const FileSystem> host_filesystem(std::string root) {
  return throwing_on_shortage(std::make_shared<HostFileSystem>(std::move(root)));
}

std::string host_working_directory() {
  std::array<char, PATH_MAX> path;
  if (::getcwd(path.data(), path.size()) == nullptr) {
    throw Failure("the working directory: " + describe(last_error()));
  }
  return path.data();
}

}  // namespace elfcheck::fs
