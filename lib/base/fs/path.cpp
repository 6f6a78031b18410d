#include "fs/path.hpp"

#include <vector>

#include "support/text.hpp"

namespace elfcheck::fs {

std::string join_path(std::string_view directory, std::string_view name) {
  if (directory.empty() || name.starts_with('/')) {
    return std::string(name);
  }
  std::string path;
  path.reserve(directory.size() + name.size() + 1);
  path += directory;
  if (!directory.ends_with('/') && !name.empty()) {
    path += '/';
  }
  path += name;
  return path;
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) {
    return {};
  }
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view directory) {
  return !directory.empty() && path.starts_with(directory) &&
         (path.size() == directory.size() || directory.ends_with('/') || path[directory.size()] == '/');
}

std::string normalise(std::string_view path) {
  const bool absolute = path.starts_with('/');
  std::vector<std::string> kept;
  for (const std::string_view component : split(path, "/")) {
    if (component == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (!component.empty() && component != "." && (component != ".." || !absolute)) {
      kept.emplace_back(component);
    }
  }
  if (!absolute && kept.empty()) {
    return ".";
  }
  return (absolute ? "/" : "") + join(kept, "/");
}

}  // namespace elfcheck::fs
