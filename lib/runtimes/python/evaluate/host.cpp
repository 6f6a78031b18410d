#include "python/evaluate/host.hpp"

namespace elfcheck::python {

std::vector<std::string> look_in(const fs::View& view, Look what, const std::string& path) {
  switch (what) {
    case Look::kind: {
      const auto node = view.resolve(path);
      return {!node ? "" : node->status.type == FileType::directory ? "folder" : "file"};
    }
    case Look::link_target: {
      const auto target = view.read_link(path);
      return {target ? *target : ""};
    }
    case Look::real_path:
      return {view.real_path(path)};
    case Look::working_directory:
      return {view.working_directory()};
    case Look::entries:
      break;
  }
  std::vector<std::string> names;
  if (auto entries = view.list(path)) {
    for (DirectoryEntry& entry : *entries) {
      names.push_back(std::move(entry.name));
    }
  }
  return names;
}

}  // namespace elfcheck::python
