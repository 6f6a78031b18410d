// Builds sys.path as Python's start-up and its `site` module do.
#pragma once

#include <string>

#include "python/environment.hpp"

namespace elfcheck::python {

/// The kind of the excerpt that holds the lines of a .pth file.
inline constexpr const char* kPathFileKind = "path-file";

/// Whether `site` runs this line of a .pth file. Any other is a path.
bool is_code_line(std::string_view line);

/// Each call adds to the end of the environment's search path.
class SiteBuilder {
 public:
  SiteBuilder(const fs::View& view, Environment& environment) : view_(view), environment_(environment) {}

  void add_python_path(std::string_view value);
  void add_standard_library();
  /// A folder with its .pth files.
  void add_site(const std::string& folder);
  /// The site folders beneath a prefix.
  void add_prefix(const std::string& prefix);

 private:
  void add_entry(const std::string& path);
  bool add_folder(const std::string& folder);
  void add_plain(const std::string& folder);
  bool reads_hidden_files();
  void read_entry_points(const std::string& file);
  void read_pth(const std::string& folder, const std::string& file);

  const fs::View& view_;
  Environment& environment_;
  StringSet entries_;
  StringSet seen_;
  StringSet sites_;
};

/// Says whether `result`, which is about `path`, is a refusal for lack of permission.
template <typename T>
bool note_if_denied(const IoResult<T>& result, const std::string& path, Environment& environment) {
  const bool is_denied = !result && result.error() == std::errc::permission_denied;
  if (is_denied) {
    environment.unreadable.push_back({path, describe(result.error())});
  }
  return is_denied;
}

/// Such as "python3.11" or "python3.13t": the folder beneath `lib`.
std::string library_folder_name(const Environment& environment);

}  // namespace elfcheck::python
