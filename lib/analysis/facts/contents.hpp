// What the targets hold that can be checked: programs, libraries and Python environments.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "facts/lookalike.hpp"
#include "python/evaluate/evaluation.hpp"
#include "python/modules.hpp"
#include "recipes/framework.hpp"
#include "target/subject.hpp"

namespace elfcheck {

struct Facts;

/// What a file may rely on, which depends on how it was come by.
enum class Role {
  /// The user named it.
  named,
  /// A library of a folder on the search path.
  folder_library,
  /// A library that a whole-tree check finds where the loader looks.
  system_library,
  /// An addon in the `node_modules` of a program that Node runs.
  addon,
  /// Any other library, whose host may define symbols and load libraries for it.
  plug_in,
  /// A program in a folder of programs.
  command,
  /// A program elsewhere, which a script may start with a search path of its own.
  helper_program,
};

struct Python {
  python::Environment environment;
  python::Packages packages;
  std::vector<recipes::Framework> frameworks;
  std::optional<python::Modules> modules;
  python::Transcripts transcripts;
  /// What is run in it, as the target has them. The other packages are then left out, except in an image.
  std::string script;
  std::string main_module;
  bool checks_all_packages = true;
  /// Where wheels are the target, only theirs.
  std::vector<const python::Package*> packages_to_check;
  /// By package, the modules to import of each distribution that no other requires.
  std::map<std::string, std::vector<std::string>> top_modules;
  /// What such wheels require and was not given. A library may be missing for that reason alone.
  std::vector<std::string> missing_requirements;

  const recipes::Framework* framework_named(std::string_view module) const;
};

namespace facts {

/// What the files around a file tell of whether anything uses it, and how.
struct Company {
  /// Another file of the target needs it, so it is checked where that one loads.
  bool is_linked = false;
  /// Its folder has programs, which are what the folder is for.
  bool has_programs = false;
  /// It lies deep in a folder whose users start only the scripts at its top.
  bool is_behind_scripts = false;
  /// It is one of several builds of an addon, of which only one is chosen.
  bool has_alternatives = false;
  /// The program that opens it, if that is known.
  std::string host;
};

struct FoundFile {
  bool is_program = false;
  Role role = Role::named;
  std::string path;
  /// A program's argv[0] if that is not its path, or the name by which a library is opened.
  std::string request;
  /// A program of a folder whose libraries went on the search path, where its users do not have them.
  bool is_helped_by_folder = false;
  Company company;
};

/// Scripts whose `#!` line names one interpreter, which is gone.
struct DeadScripts {
  std::string interpreter;
  std::vector<std::string> paths;
  /// The user named the script itself.
  bool is_named = false;
};

/// A file or folder that cannot be checked.
struct Unusable {
  enum class Kind { unreadable, damaged, broken_link };
  Kind kind = Kind::unreadable;
  std::string path;
  /// Completes "PATH …".
  std::string cause;
};

struct TargetContents {
  const Python* python = nullptr;
  std::vector<FoundFile> files;
  std::vector<Unusable> unusable;
  std::vector<DeadScripts> dead_scripts;
};

struct Contents {
  /// Whole trees come last, and leave out the files that the others cover.
  std::vector<TargetContents> targets;
  std::deque<Python> pythons;
  /// The folders of libraries that the targets put on the search path.
  std::vector<std::string> folders;
  /// Every file with a library's name in a tree that was walked.
  std::vector<std::string> libraries_in_trees;
};

/// These take facts that have no contents yet. They throw Failure for a target with nothing to check.
/// Python source that `earlier` has parsed, if that is given, is not parsed again.
Contents find_contents(const Facts& facts, const Contents* earlier);
void read_python(const Facts& facts, const Target& target, Python& python);
/// The native addons in a `node_modules` that its Node could load.
std::vector<FoundFile> find_addons(const Facts& facts, const Target& target);

}  // namespace facts
}  // namespace elfcheck
