// Follows a container's command to the ELF programs that it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "shell/shell.hpp"

namespace elfcheck::container {

/// What runtimes use for an image that sets no PATH.
inline constexpr const char* kDefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

struct StartedProgram {
  std::string path;
  /// argv[0].
  std::string name;
  std::vector<std::string> arguments;
  Variables variables;
};

struct StartFailure {
  /// What cannot be started: the path if there is one, or else the name that PATH does not have.
  std::string program;
  /// The script whose `#!` line names it; empty for the command itself.
  std::string script;
  /// Absent for a name that PATH does not have.
  std::optional<std::errc> error;
  /// Where it was looked for.
  std::vector<std::string> candidates;
  /// Nothing runs before it that could have brought the program.
  bool is_certain = true;
};

struct Start {
  std::vector<StartedProgram> programs;
  /// Scripts and shell commands that run on the way, and may start what they like.
  std::vector<std::string> scripts;
  std::optional<StartFailure> failure;
  /// What the last program gets.
  shell::Context context;
  std::string user;
  /// Where a script ends before it has started its program. Unless that is certain, the rest is what would
  /// follow.
  std::optional<shell::Stop> stop;
  bool runs_ldconfig = false;
  /// Those that it is given beside the configured ones.
  std::vector<std::string> ldconfig_folders;
  /// The files that a script needs, and that are there and could not be read.
  std::vector<std::string> unread;
  /// All that is run or read on the way.
  std::vector<std::string> files;
  std::vector<std::string> assumptions;
  std::vector<gaps::Gap> gaps;
};

struct Launch {
  std::vector<std::string> command;
  Variables variables;
  /// As an image's `User`.
  std::string user;
  /// The programs that a runtime brings.
  std::vector<std::string> mounted;
  /// No script is read, and no user looked up.
  bool only_start = false;
};

/// Goes through PATH, `#!` lines, wrappers and shell scripts. The view is root's.
Start follow_command(const fs::View& view, const Launch& launch);

}  // namespace elfcheck::container
