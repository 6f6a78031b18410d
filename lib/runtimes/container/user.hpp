// The user that a container runs as.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/view.hpp"

namespace elfcheck::container {

struct User {
  std::uint32_t id = 0;
  std::vector<std::uint32_t> groups{0};
  std::string home = "/";
};

/// `name` is USER or USER:GROUP, each a name or a number, and empty for root. Nothing if a name is not in the
/// image.
std::optional<User> find_user(const fs::View& view, std::string_view name);

/// Refuses what the user may not read, search or run. The paths in `permitted` are open to all.
std::shared_ptr<const FileSystem> as_seen_by(User user, std::shared_ptr<const FileSystem> files);

}  // namespace elfcheck::container
