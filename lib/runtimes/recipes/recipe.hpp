// Knowledge of frameworks and of NVIDIA's rules, as the recipe files state it. docs/recipes.md has the
// format.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/release.hpp"

namespace elfcheck::recipes {

/// What it means if a step fails.
enum class Need {
  /// The program stops.
  required,
  /// The program goes on without a GPU.
  gpu,
  /// Only some programs get this far.
  sometimes,
  /// Nobody notices.
  optional,
  /// So few programs get this far that the step is made only for a log that names a missing library.
  logged,
};

/// The releases of a package that something applies to. An unknown bound is open.
struct ReleaseRange {
  Release since;
  Release before;

  bool holds(const Release& release) const {
    return (!since || release >= since) && (!before || release < before);
  }
};

struct RecipeStep {
  /// Alternatives. One with a slash is a glob beneath each site folder; any other goes to dlopen as it is.
  std::vector<std::string> open;
  /// Makes `open` a glob within the package's wheel folders.
  std::string wheel;
  /// A file beneath a site folder, each of whose quoted library names is opened.
  std::string names_in;
  /// A list of steps, which take this step's `from`, `need`, `when` and `message`.
  std::string run;
  bool keep_going = false;
  /// A list to run before one retry, if the error mentions `rescue_if` or else one of the list's libraries.
  std::string rescue;
  std::string rescue_if;

  /// A glob for the caller's soname or file name, or "ctypes".
  std::string from;
  bool global = false;
  bool lazy = false;
  Need need = Need::required;
  /// Empty for a step of the import itself.
  std::string when;
  std::string message;

  ReleaseRange releases;
  std::string if_loaded;
  std::string if_present;
  /// A component and the least release of it.
  std::vector<std::string> if_built_with;
};

/// Where to learn which release of a component a package was built with, in the order tried.
struct BuildSource {
  std::string component;
  std::string file;
  std::vector<std::string> keys;
  std::string requirement;
  std::map<std::string, std::string> by_release;
  /// What the package says when it finds an older one. If empty, it does not check.
  std::string message;
  /// A variable which, set to 1, turns that check off.
  std::string skipped_by;
};

struct WheelFolder {
  std::string path;
  ReleaseRange releases;
};

struct PackageRecipe {
  std::string module;
  std::vector<std::string> distributions;
  std::vector<std::string> cpu_distributions;
  /// The oldest and newest that the recipe is known to describe.
  Release oldest;
  Release newest;
  std::string release_file;
  /// Extensions that need one of these libraries expect this package to be imported first.
  std::vector<std::string> provides;
  /// Globs for the names of the files that hold its own kernels. A build that loads none is for the CPU.
  std::vector<std::string> gpu_libraries;
  /// The same for builds for the GPUs of other makers.
  std::vector<std::string> other_gpu_libraries;
  std::vector<WheelFolder> wheel_folders;
  std::string missing_wheel_message;
  std::string after_dispatch_failure;
  /// The steps of the import come after the package's source, and the required ones only if that was not seen
  /// to load any of its files.
  bool after_source = false;
  std::vector<RecipeStep> steps;
  std::map<std::string, std::vector<RecipeStep>> lists;
  std::vector<BuildSource> built_with;
  /// Empty for a built-in one.
  std::string user_file;
};

/// A library that opens others on first use, whoever loaded it.
struct Dispatcher {
  std::vector<std::string> libraries;
  /// Tried in turn after each step's name.
  std::vector<std::string> suffixes;
  std::string message;
  std::vector<RecipeStep> steps;
};

struct ComponentRule {
  std::string name;
  /// Globs for library stems, the main library first.
  std::vector<std::string> libraries;
  /// Globs for the packages whose version is the component's.
  std::vector<std::string> packages;
  std::string toolkit_key;
  std::vector<std::string> headers;
  std::vector<std::string> header_macros;
  bool parts_must_match = false;
  /// Its soname carries CUDA's major version.
  bool named_after_cuda = false;
  /// Who provides it. A wheel is named with {cuda} for the major version, from that CUDA on.
  std::map<Release, std::string> wheels;
  std::string conda;
  /// The CUDA that a soname's version is for, unless the file that needs it tells.
  std::map<Release, Release> cuda_by_soname;
  /// From a release on, the least compute capability that it supports.
  std::map<Release, Release> least_gpu;
};

/// A distribution that does the same as another, without some system libraries.
struct Alternative {
  std::string distribution;
  std::vector<std::string> libraries;
  std::string instead;
  /// It is installed beside the other, and not in its place.
  bool is_addition = false;
};

struct DriverRules {
  std::string library;
  std::vector<std::string> libraries;
  std::vector<std::string> video_libraries;
  std::string stub_marker;
  /// From globs for sonames to the names that each defines, as fnmatch patterns. A leading ! excludes.
  std::vector<std::pair<std::string, std::vector<std::string>>> symbols;
  /// The system libraries that the driver's bring into scope.
  std::vector<std::string> needs;
  /// From CUDA releases to driver versions.
  std::map<Release, Release> floors;
  std::map<Release, Release> released_with;
  /// From a compute capability to the last driver branch for all GPUs up to it.
  std::map<Release, Release> last_branches;

  /// Whether this library of the driver may define the symbol. Any, if `symbols` does not list the library.
  bool may_define(std::string_view soname, const std::string& symbol) const;
  /// The oldest driver that runs this CUDA at all; unknown for one newer than the tables.
  Release floor_for(const Release& cuda) const;
  /// Unknown for a driver older than the tables.
  Release highest_cuda(const Release& driver) const;
};

struct ExclusiveRule {
  std::string name;
  std::vector<std::string> libraries;
  std::vector<std::string> tolerant;
  std::string consequence;
};

/// A program or library that loads plug-ins. Paths are globs, relative to the file in question.
struct Host {
  std::string name;
  /// Its plug-ins: globs for their paths, and for a symbol that they define.
  std::vector<std::string> plug_ins;
  std::vector<std::string> defining;
  /// What it supplies: globs for symbols, files near a plug-in that it has loaded, and sonames.
  std::vector<std::string> symbols;
  std::vector<std::string> loads_first;
  std::vector<std::string> libraries;
  std::vector<std::string> library_path;
  bool lazy = false;
  /// The host itself: globs for its soname, or for a file beside its program. It opens `opens`.
  std::vector<std::string> sonames;
  std::vector<std::string> beside;
  std::vector<std::string> opens;
  bool global = false;
  /// Files that each name a library which it opens: globs for their paths, and variables that list such files
  /// or their folders in place of those.
  std::vector<std::string> manifests;
  std::vector<std::string> manifest_variables;
  /// A variable that names a folder, and where the host looks for its plug-in beneath that.
  std::string folder_variable;
  std::vector<std::string> in_folder;
  /// What it says of a plug-in that is linked against another copy of itself.
  std::string message;
};

/// One thing that a first use needs. It is there if any of the ways to it that are given succeeds.
struct Tool {
  /// As "a C compiler".
  std::string what;
  /// A variable that names the program, or whose value stands for {value} in `files_by_variable`.
  std::string variable;
  std::vector<std::string> programs;
  /// Globs. A relative one lies beneath a site folder.
  std::vector<std::string> files;
  std::vector<std::string> files_by_variable;
  /// A file of the toolkit that CUDA_HOME, CUDA_PATH, nvcc on PATH or the usual place gives.
  std::string in_toolkit;
  /// That toolkit must be of the framework's CUDA major version.
  bool same_cuda_major = false;
  /// From the toolkit's release to the first major release of the program that it refuses.
  std::map<Release, Release> refused_from;
  /// Globs for two distributions that must be of one release.
  std::vector<std::string> same_release;
  /// Variables of which any, if it is set, makes it needless.
  std::vector<std::string> unless_set;
  ReleaseRange releases;
  std::string message;
  /// The Debian package that has it.
  std::string debian;
};

/// What a package needs when it first uses the GPU, other than libraries.
struct FirstUse {
  std::string name;
  /// Globs for the distribution that it is about; or a module that a scenario must import.
  std::vector<std::string> distributions;
  std::string if_imported;
  /// Globs beneath a site folder.
  std::string if_present;
  std::vector<std::string> unless_present;
  /// The distributions that are known to get this far in any use.
  std::vector<std::string> used_by;
  /// The module of the framework whose CUDA counts.
  std::string framework;
  std::string when;
  /// Globs for the files that a log blames for it.
  std::vector<std::string> blamed_files;
  std::vector<Tool> needs;
};

/// Where several entries match, the first counts.
struct Recipes {
  std::vector<PackageRecipe> packages;
  std::vector<Dispatcher> dispatchers;
  std::vector<ComponentRule> components;
  std::vector<ExclusiveRule> exclusives;
  std::vector<Alternative> alternatives;
  std::vector<Host> hosts;
  std::vector<FirstUse> first_uses;
  DriverRules driver;

  /// These take a file name or soname, and give null if nothing matches.
  const ComponentRule* component_of(std::string_view library) const;
  const Dispatcher* dispatcher_of(std::string_view library) const;
  const ExclusiveRule* exclusive_of(std::string_view library) const;
};

/// Throws Failure, naming `file_name`, the line and the cause.
Recipes parse_recipes(std::string_view text, const std::string& file_name);

/// The user's files, which lie on this host, and then the built-in ones.
Recipes load_recipes(const std::vector<std::string>& user_files, bool with_built_in_steps = true);

}  // namespace elfcheck::recipes
