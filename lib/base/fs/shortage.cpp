#include "fs/shortage.hpp"

#include <utility>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::fs {
namespace {

bool is_shortage(std::errc error) {
  return error == std::errc::too_many_files_open || error == std::errc::too_many_files_open_in_system ||
         error == std::errc::not_enough_memory || error == std::errc::no_buffer_space ||
         error == std::errc::resource_unavailable_try_again;
}

template <typename T>
IoResult<T> checked(IoResult<T> result, const std::string& path) {
  if (!result && is_shortage(result.error())) {
    throw Shortage(path + ": " + describe(result.error()));
  }
  return result;
}

class CheckedFile final : public File {
 public:
  CheckedFile(std::shared_ptr<const File> file, std::string path)
      : file_(std::move(file)), path_(std::move(path)) {}

  std::uint64_t size() const override { return file_->size(); }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    return checked(file_->read(offset, buffer), path_);
  }

 private:
  std::shared_ptr<const File> file_;
  std::string path_;
};

class CheckedFileSystem final : public FileSystem {
 public:
  explicit CheckedFileSystem(std::shared_ptr<const FileSystem> files) : files_(std::move(files)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    return checked(files_->status(path), path);
  }
  IoResult<std::string> read_link(const std::string& path) const override {
    return checked(files_->read_link(path), path);
  }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return checked(files_->list(path), path);
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    auto file = checked(files_->open(path), path);
    if (!file) {
      return file;
    }
    return {std::make_shared<CheckedFile>(*std::move(file), path)};
  }

 private:
  std::shared_ptr<const FileSystem> files_;
};

}  // namespace

std::shared_ptr<const FileSystem> throwing_on_shortage(std::shared_ptr<const FileSystem> files) {
  return std::make_shared<CheckedFileSystem>(std::move(files));
}

}  // namespace elfcheck::fs
