// A folder on the real disk that is deleted with the test.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::test {

class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view relative) const { return path_ + "/" + std::string(relative); }

  /// Both make the folders above the new entry, and return its path.
  std::string write(std::string_view relative, std::string_view contents) const;
  std::string link(std::string_view relative, std::string_view target) const;

 private:
  std::string path_;
};

std::string read_file(const std::string& path);

}  // namespace elfcheck::test
