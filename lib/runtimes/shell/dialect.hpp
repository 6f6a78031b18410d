// Which shell a program is.
#pragma once

#include "fs/view.hpp"
#include "shell/syntax.hpp"

namespace elfcheck::shell {

struct Traits {
  Dialect dialect = Dialect::bash;
  /// As every shell but a bash under its own name: an error in a special built-in ends the script.
  bool is_posix = false;
  /// Newer builds of dash have it. Nothing if the program could not be read.
  std::optional<bool> has_pipefail = true;
  /// Otherwise it is followed as bash, and nothing that it refuses is certain.
  bool is_recognised = true;
};

bool is_shell_name(std::string_view name);

/// `path` is the name by which it is started.
Traits traits_of(const fs::View& view, const std::string& path);

/// The largest that is searched for the words that tell which it is.
inline constexpr std::size_t kMaxShellSize = std::size_t{4} << 20;

}  // namespace elfcheck::shell
