// Programs that set something up, and then run their arguments.
#pragma once

#include <optional>

#include "shell/shell.hpp"

namespace elfcheck::container {

struct Wrapped {
  shell::Words command;
  /// Set if it runs as another user.
  std::string user;
  /// It may install packages first.
  bool may_change_files = false;
  std::vector<gaps::Gap> gaps;
};

/// Changes the context as the wrapper would. Nothing if `path` is no wrapper, or its options are not
/// understood.
std::optional<Wrapped> unwrap(const fs::View& view, const std::string& path, const shell::Words& arguments,
                              shell::Context& context);

}  // namespace elfcheck::container
