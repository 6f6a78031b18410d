// Follows a shell from its command line to the command that takes its place.
#pragma once

#include "shell/shell.hpp"

namespace elfcheck::container {

struct Followed {
  /// The script's path; empty for `sh -c`.
  std::string script;
  shell::Words arguments;
  /// Without the commands of the profiles.
  shell::Outcome outcome;
  /// The one that takes the script's place, or that it ends with.
  std::optional<shell::Command> handover;
};

/// `program` is the shell's path, and `mounted` has the programs that a runtime brings. Nothing for a shell
/// that is given no script.
std::optional<Followed> follow_script(const fs::View& view, const std::string& program,
                                      const shell::Words& words, const shell::Context& context,
                                      const shell::Words& mounted);

}  // namespace elfcheck::container
