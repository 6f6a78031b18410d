// All that is learnt about a subject before anything is simulated, and the plan of what to simulate.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/subject.hpp"
#include "elfcheck/options.hpp"
#include "elfcheck/report.hpp"
#include "loader/ldconfig.hpp"
#include "loader/process.hpp"
#include "stack/catalog.hpp"
#include "stack/framework.hpp"
#include "stack/import_scan.hpp"
#include "stack/release_reader.hpp"
#include "support/control.hpp"

namespace elfcheck::diagnose {

struct Python {
  stack::Environment environment;
  stack::Packages packages;
  std::vector<stack::Framework> frameworks;
  std::optional<stack::ImportScanner> scanner;
  /// Wheels are checked without what they require, so a library may be missing for that reason alone.
  bool lacks_requirements = false;

  const stack::Framework* framework_named(std::string_view module) const;
};

/// One scenario to simulate.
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
    /// The imports of the World, by recipe and by following the source.
    requested_imports,
    /// One recipe.
    framework,
    /// Every extension module of one package.
    package,
    /// Two packages that each load on their own.
    import_pair,
  };

  /// What a file that was not named by the user may rely on.
  enum class Role {
    named,
    /// A library of a folder on the search path.
    folder_library,
    /// A library that a whole-tree check finds where the loader looks.
    system_library,
    /// Any other library, whose host may define symbols and load libraries for it.
    plug_in,
    /// A program in a folder of programs.
    command,
    /// A program elsewhere, which a script may start with a search path of its own.
    helper_program,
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
};

/// What a fix can change: the files, the loader's variables and the order of imports.
struct World {
  std::shared_ptr<const loader::System> system;
  std::string library_path;
  std::string preload;
  std::vector<std::string> imports;

  const fs::View& view() const { return system->view(); }
};

/// The subject, options and control must outlive it.
struct Analysis {
  Analysis(const Subject& the_subject, const Options& the_options, const Control& the_control);
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const fs::View& view() const { return world.view(); }
  const elf::Store& store() const { return world.system->store(); }
  loader::Settings settings_for(const World& state) const;

  const Subject& subject;
  const Options& options;
  const Control& control;
  stack::Recipes recipes;
  World world;

  std::deque<Python> pythons;
  /// The folders of libraries that the targets put on the search path.
  std::vector<std::string> folders;
  std::vector<loader::ConfiguredDirectory> configured;
  std::vector<std::string> toolkits;
  stack::Catalog catalog;
  std::optional<stack::Owners> owners;
  std::optional<stack::ReleaseReader> releases;

  /// Globs for the driver's libraries, which count as there if they are not found.
  std::vector<std::string> assumed_libraries;

  std::deque<Plan> plans;
  /// What was found while planning.
  std::vector<Finding> findings;
  std::vector<std::string> assumptions;
};

/// The non-empty entries of a search path.
std::vector<std::string> entries_of(std::string_view library_path);

}  // namespace elfcheck::diagnose
