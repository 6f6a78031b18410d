#include "support/temp_directory.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace elfcheck::test {

namespace stdfs = std::filesystem;

TempDirectory::TempDirectory() : path_(stdfs::canonical(stdfs::temp_directory_path()) / "elfcheck-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) {
    throw std::runtime_error("cannot create " + path_);
  }
}

TempDirectory::~TempDirectory() {
  std::error_code ignored;
  stdfs::remove_all(path_, ignored);
}

std::string TempDirectory::write(std::string_view relative, std::string_view contents) const {
  const stdfs::path path = *this / relative;
  stdfs::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << contents)) {
    throw std::runtime_error("cannot write " + path.string());
  }
  return path;
}

std::string TempDirectory::link(std::string_view relative, std::string_view target) const {
  const stdfs::path path = *this / relative;
  stdfs::create_directories(path.parent_path());
  stdfs::create_symlink(target, path);
  return path;
}

std::string read_file(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::runtime_error("cannot read " + path);
  }
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

}  // namespace elfcheck::test
