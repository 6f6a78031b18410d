// The scenarios to simulate.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "facts/facts.hpp"

namespace elfcheck::simulate {

struct Plan {
  enum class Kind {
    program,
    /// Opened by a neutral program.
    library,
    /// The options' dlopen steps alone.
    calls,
    interpreter,
    /// The extension modules that come with the interpreter.
    standard_library,
    /// Those of --import.
    requested_imports,
    /// A file, or with `modules` a module, that Python runs as the main one.
    script,
    /// One recipe.
    framework,
    /// The import of one package, and every extension module of it.
    package,
    /// Two packages that each load on their own.
    import_pair,
  };

  Kind kind = Kind::program;
  Role role = Role::named;
  std::string name;
  /// The program or library; for calls, a file of the machine to simulate, if one is known.
  std::string path;
  /// A program's argv[0], or the name by which a library is opened, where that is not the path.
  std::string request;
  const Python* python = nullptr;
  std::vector<std::string> modules;
  /// The options' dlopen steps follow.
  bool then_calls = false;
  /// A privileged program, as another user starts it.
  bool is_secure = false;
  /// A folder's program, as its user starts it: without the folder's libraries on the search path.
  bool is_unaided = false;
  /// The calls follow that the files of its process may make.
  bool then_possible_calls = false;
  facts::Company company;
  /// It imports a package that no other requires, which is what an environment is for.
  bool is_top_package = false;
  /// For any other package: its source opens libraries or meets a failure, so it is evaluated in a process of
  /// its own. Absent until a simulation has found that out.
  std::optional<bool> has_source_at_issue;

  /// The user named it, or it is an image's command.
  bool is_asked_for() const {
    if (kind == Kind::program || kind == Kind::library) {
      return role == Role::named && !is_variant();
    }
    return kind == Kind::calls || kind == Kind::requested_imports || kind == Kind::script;
  }

  /// It starts a program that another plan has too, in a harder setting, and is shown only if it fails.
  bool is_variant() const { return is_secure || is_unaided; }
};

using Plans = std::vector<Plan>;

Plans plan_scenarios(const Facts& facts);

/// What puts the loader into its secure mode for other users; empty if nothing does.
std::string_view privilege_of(const fs::View& view, const std::string& program);

/// What tells the scenarios of one environment from another's; empty if there is only one.
std::string name_suffix(const Facts& facts, const Python& python);

}  // namespace elfcheck::simulate
