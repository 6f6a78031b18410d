// Which program can change an environment's packages where the command will run.
#pragma once

#include "facts/facts.hpp"

namespace elfcheck::fixes {

struct Installer {
  enum class Kind {
    /// No command is known to work.
    none,
    own_pip,
    /// The pip of the Python that a venv was made from.
    base_pip,
    /// The standard library's copy of pip is installed first.
    ensurepip,
    uv,
    /// This host's uv, given the site folder: there is no interpreter that could run here.
    uv_target,
  };
  Kind kind = Kind::none;
  std::string interpreter;
  std::string base_interpreter;
  /// PEP 668 has installers refuse it unless they are told otherwise.
  bool is_externally_managed = false;
  bool is_user_site = false;
};

Installer installer_for(const Facts& facts, const std::string& site);

/// A project whose lock file decides what its environment holds, so that its next sync undoes a plain
/// install.
struct Project {
  enum class Kind { uv, poetry, pixi };
  Kind kind;
  std::string folder;
};

/// `home` is a site folder or a conda prefix.
std::optional<Project> project_of(const Facts& facts, const std::string& home);

/// Whether an image has the program in a usual place. Any other target is taken to have it.
bool can_run(const Facts& facts, const std::string& program);

}  // namespace elfcheck::fixes
