// What to analyse and how. Every field has a default, and most match a command-line option.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "elfcheck/filesystem.hpp"

namespace elfcheck {

// With an initialiser for each field, a caller may name just some without a warning from -Wextra.
// NOLINTBEGIN(readability-redundant-member-init)

/// One simulated call of `dlopen`. The defaults are RTLD_NOW and RTLD_LOCAL, called by the program.
struct Dlopen {
  std::string name{};
  bool lazy = false;
  bool global = false;
  bool deepbind = false;
  bool noload = false;
  /// The loaded object that makes the call, by path, soname or file name.
  std::string from{};
};

enum class Parser { builtin, lief };

/// ldd's own options.
struct LddMode {
  /// -d, and -r for functions too.
  bool data_relocations = false;
  bool function_relocations = false;
  /// -u, which replaces the listing.
  bool unused = false;
  /// -v.
  bool versions = false;
};

struct Progress {
  /// What is being done, such as "reading layers". For display; the wording may change.
  std::string stage{};
  std::uint64_t done = 0;
  /// Zero when not known.
  std::uint64_t total = 0;
  /// The counts are bytes, not items.
  bool bytes = false;
};

/// A file or folder of this host, and the path that it is taken to have in the target.
struct Addition {
  std::string source{};
  std::string destination{};

  bool operator==(const Addition&) const = default;
};

struct Options {
  /// ELF files, library folders, Python environments, root filesystems, wheels, images or a snapshot.
  /// With none, and no `dlopen` step, the Python environment that `environment` points to.
  std::vector<std::string> targets{};

  /// A folder that is the target's `/`. Other paths then lie inside it, and the host is not consulted.
  std::string root{};
  /// The target's `/` as a filesystem of the caller's own, in place of `root`.
  std::shared_ptr<const FileSystem> filesystem{};

  /// The caller's variables, for a target on this host. The library never reads the process's own.
  std::map<std::string, std::string> environment{};
  /// What relative paths start from. Empty: the process's on this host, `/` under a root, and an image's
  /// `WorkingDir`.
  std::string working_directory{};
  /// The simulated LD_LIBRARY_PATH and LD_PRELOAD; an empty string unsets one. When absent they come from
  /// `environment` on this host and from an image's `Env`, and are unset under a root.
  std::optional<std::string> library_path{};
  std::optional<std::string> preload{};

  /// Calls made after the program has started, in order.
  std::vector<Dlopen> dlopen{};
  /// Python modules to import, in order. With none, each installed package is imported on its own.
  std::vector<std::string> imports{};
  /// Files on this host with more load recipes, which take precedence over the built-in ones.
  std::vector<std::string> recipe_files{};

  /// The NVIDIA driver of the machine that will run the target, such as "535.104.05".
  std::string driver{};
  /// That machine's CPU level, such as "x86-64-v3".
  std::string cpu{};
  /// Simulate secure-execution mode, as for a set-user-ID program started by another user.
  bool secure = false;

  /// Which image of an archive: "OS/ARCH[/VARIANT]" and a tag.
  std::string platform{};
  std::string tag{};
  /// Check every program and library of an image, root or folder.
  bool all = false;
  /// Where an image read from standard input or a compressed layer may spill to. Empty: /tmp.
  std::string scratch_directory{};

  /// Findings to leave out, each "CODE" or "CODE:GLOB". The glob is tried on a finding's paths and names.
  std::vector<std::string> ignore{};
  /// Search for fixes and try each in the simulator.
  bool find_fixes = true;

  Parser parser = Parser::builtin;
  /// Threads to use; 0 is one for each core. Results do not depend on it.
  unsigned jobs = 0;
  /// Requesting a stop ends the call soon, with `Error::cancelled`.
  std::stop_token stop{};
  /// Called from any of the working threads, one call at a time.
  std::function<void(const Progress&)> progress{};

  /// Use the built-in recipes of packages and dispatchers.
  bool built_in_recipes = true;
  /// Judge a framework's own dlopen calls as any others: also warn of an extra that it may open and that
  /// lacks a library, such as a transport for InfiniBand.
  bool read_all_code = false;
  /// The GPUs that will run the target, each as "sm_120", "12.0", a product's name, or "any".
  std::vector<std::string> gpus{};
  /// A JSON report on this host, whose findings `check` accepts.
  std::string baseline{};
  /// Have a snapshot keep the text of the user's own Python source, and not only what the check acted on.
  bool with_own_source = false;
  /// Folders on this host with wheels that a fix may install. Those that `environment` gives pip and uv, and
  /// uv's cache, are searched too.
  std::vector<std::string> find_links{};
  /// Check the target as if these had been copied into it.
  std::vector<Addition> additions{};
  /// Fill `Scenario::used`, and take a shell script or a name on PATH as a target.
  bool list_used_files = false;
  /// Files of an image or archive to keep whole, for `Session::read`. Of most others only a part is kept.
  std::vector<std::string> whole_files{};
};

struct NeedsMode {
  /// List what nothing can load, in place of what is needed.
  bool unused = false;
  /// A new or empty folder of this host, into which the needed files are written as a root.
  std::string copy_to{};
};

// NOLINTEND(readability-redundant-member-init)

}  // namespace elfcheck
