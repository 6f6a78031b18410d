// A Python environment as its interpreter would see it at start-up, learnt from files alone.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "installed/distribution.hpp"
#include "support/gap.hpp"
#include "support/release.hpp"
#include "support/variables.hpp"

namespace elfcheck::python {

struct StartUpCode {
  std::string file;
  std::string code;
};

struct EditableModule {
  /// Its source or extension module; empty for a namespace package. It may be missing, if the hook builds it.
  std::string file;
  /// __path__, for a package. A submodule is sought in `editable_modules` first, and then here.
  std::vector<std::string> folders;
};

struct Environment {
  /// What the user named.
  std::string path;
  /// These are empty where there is none, as for a bare site-packages.
  std::string prefix;
  std::string interpreter;
  Release python;
  /// The standard library and its lib-dynload.
  std::vector<std::string> standard_folders;
  /// The rest of sys.path, in order.
  std::vector<std::string> site_folders;
  /// Those of them that PYTHONPATH or a .pth file added, which may be whole source trees.
  std::vector<std::string> added_folders;

  /// The one of them in the user's home, which PYTHONNOUSERSITE turns off; empty if there is none.
  std::string user_site;

  /// sys.path as `site` leaves it, apart from what code in .pth files does. It need not all exist.
  std::vector<std::string> search_path;
  /// The lines of .pth files that are code, in order, but for those that `editable_modules` stands for.
  std::vector<StartUpCode> start_up_code;
  /// By dotted name: what the finders of editable installs supply ahead of sys.path.
  std::map<std::string, EditableModule> editable_modules;
  /// As importlib.machinery.EXTENSION_SUFFIXES has them, the first tried first.
  std::vector<std::string> extension_suffixes;
  /// As platform.machine() gives it.
  std::string machine;
  bool is_musl = false;
  /// Such as "x86_64-linux-gnu": sysconfig's MULTIARCH.
  std::string triplet;
  /// sys.base_prefix, sys.abiflags, and the release in full where a file tells it.
  std::string base_prefix;
  std::string abi_flags;
  Release full_release;
  std::vector<installed::Distribution> distributions;
  std::vector<installed::Defect> defects;
  /// For a venv that cannot start: its link to the interpreter, and where that leads.
  std::optional<installed::Defect> lost_interpreter;
  /// Parts of the environment itself that the caller may not read.
  std::vector<installed::Defect> unreadable;
  std::vector<std::string> assumptions;
  std::vector<gaps::Gap> gaps;

  /// Those variables of requirement markers that are known, which `extra` is not.
  Variables marker_values() const;
  /// The first distribution that matches the earliest of the globs; null if none does.
  const installed::Distribution* find_distribution(const std::vector<std::string>& globs) const;
  /// The first match of a glob beneath a site folder; empty if there is none.
  std::string find_file(const fs::View& view, std::string_view pattern) const;
};

/// `path` is a prefix or an interpreter.
Environment read_environment(const fs::View& view, const std::string& path, const Variables& variables);
/// Takes the interpreter from the prefix around the folder, if it still lies in one.
Environment read_site_packages(const fs::View& view, const std::string& path);

}  // namespace elfcheck::python
