// What is analysed, once archives have been opened and each target's kind is known.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/filesystem.hpp"
#include "python/coverage.hpp"
#include "shell/state.hpp"
#include "support/gap.hpp"
#include "support/variables.hpp"
#include "target/other_variables.hpp"

namespace elfcheck {

struct Target {
  enum class Kind {
    /// A program or a shared library.
    elf_file,
    /// Libraries, or wheel layouts of them, that go on the search path; and the programs among them.
    folder,
    /// A venv, conda or system prefix, or a Python interpreter.
    python_environment,
    /// Installed packages without an interpreter.
    site_packages,
    /// Every program and library beneath a folder, or one such file, with the search path left alone.
    whole_tree,
    /// The packages of a program that Node runs.
    node_modules,
  };

  Kind kind = Kind::elf_file;
  /// Absolute, as the target sees it.
  std::string path;
  /// For a program, argv[0] if that is not its path. For node_modules, the path of Node.
  std::string program_name;
  /// For wheels, the distributions to check. Their dependencies may not be installed.
  std::vector<std::string> distributions;
  /// For a Python environment, what is run in it, if anything: a file by its absolute path, or `-m module`.
  std::string script;
  std::string main_module;
  /// The user asked for it, so it must be readable. One that a search found costs a note if it is not.
  bool is_named = false;
  /// A prefix or folder whose programs are also checked as their users start them, with no help from
  /// elfcheck.
  bool starts_programs = false;

  bool operator==(const Target&) const = default;
};

/// The layer that last wrote or removed a path.
struct LayerChange {
  /// Counted from 1.
  int layer = 0;
  std::string digest;
  /// The outline of its build step.
  std::string created_by;
  bool removed = false;
};

/// Where wheels that come without an environment are taken to lie. No disk has them there.
inline constexpr const char* kWheelsOwnPrefix = "/wheels";

struct Subject {
  /// Decides whose variables apply and how a fix is written.
  enum class Place { host, root, image };

  std::shared_ptr<const FileSystem> files;
  Place place = Place::host;
  /// For a root, the folder that is its `/`; empty if that is no folder of a machine.
  std::string root_folder;
  /// The snapshot that it was read from, as the user named it.
  std::string snapshot;
  /// The script or program at which an image's command fails to start, if it does.
  std::string entry_command;
  /// Something that runs earlier may bring it.
  bool entry_may_start = false;
  /// Where an entry script ends before it has started its program.
  std::optional<shell::Stop> stop;
  /// The image's `User`, if the image has no such account or group.
  std::string unknown_user;
  /// Whom an image's command runs as; empty for root. `files` is then that user's view of `roots_files`.
  std::string user;
  std::shared_ptr<const FileSystem> roots_files;
  /// An entry script or a package's installation does so.
  bool runs_ldconfig = false;
  /// Those that it is given beside the configured ones.
  std::vector<std::string> ldconfig_folders;
  /// The scripts of the command, and what they read and start on their way.
  std::vector<std::string> start_files;
  /// An entry script sets LD_LIBRARY_PATH or LD_PRELOAD, so the image's Env cannot.
  bool script_sets_paths = false;
  std::string working_directory = "/";
  /// The variables that the target's processes get, with --library-path and --preload applied.
  Variables variables;
  /// A snapshot has those that were asked for among the ones above.
  std::shared_ptr<const target::OtherVariables> other_variables;
  /// May be empty, if there are dlopen steps for a neutral program.
  std::vector<Target> targets;
  std::vector<std::string> assumptions;
  /// Where an image's command, or the activation of an environment, could not be followed.
  std::vector<gaps::Gap> gaps;
  /// For a snapshot: a path that it has been asked about and does not hold, if there is one by now.
  std::function<std::optional<std::string>()> unrecorded_path;
  /// For an image. Takes a resolved path, which need not exist any more.
  std::function<std::optional<LayerChange>(const std::string& real_path)> layer_of;
  /// Set while a snapshot is taken.
  std::shared_ptr<python::Coverage> coverage;

  std::string variable(const std::string& name) const { return value_of(variables, name); }
  std::optional<std::string> find_variable(const std::string& name) const {
    const auto found = variables.find(name);
    return found != variables.end() ? found->second
           : other_variables        ? other_variables->find(name)
                                    : std::nullopt;
  }
};

}  // namespace elfcheck
