// One typed change to a target. The what-if view and the printed command both derive from it.
#pragma once

#include <span>
#include <variant>

#include "elfcheck/change.hpp"
#include "facts/facts.hpp"
#include "installed/system.hpp"

namespace elfcheck::fixes {

struct Relink {
  std::vector<facts::BrokenLink> links;
  auto operator<=>(const Relink&) const = default;
};

struct SetVariable {
  enum class How { drop, prepend, append, replace };
  std::string name;
  /// Empty unsets it.
  std::string value;
  /// How the value came about, and the entries that were dropped or added.
  How how = How::replace;
  std::vector<std::string> entries;
  auto operator<=>(const SetVariable&) const = default;
};

struct ReorderImports {
  std::vector<std::string> order;
  std::string moved;
  std::string before;
  std::string interpreter;
  auto operator<=>(const ReorderImports&) const = default;
};

struct RunLdconfig {
  /// The ELF machine of the target's libraries.
  std::uint16_t machine = 0;
  auto operator<=>(const RunLdconfig&) const = default;
};

struct Permit {
  enum class Right { read, execute };
  Right right;
  std::string path;
  auto operator<=>(const Permit&) const = default;
};

struct Remove {
  std::string path;
  auto operator<=>(const Remove&) const = default;
};

struct Uninstall {
  const installed::Distribution* wheel;
  /// What the wheel holds, and the folder that is to provide it.
  std::string component;
  std::string folder;
  auto operator<=>(const Uninstall&) const = default;
};

/// The system's list of preloads, without one entry.
struct DropPreload {
  std::string entry;
  /// Without their comments, which may be private.
  std::vector<std::string> kept_lines;
  bool has_comments = false;
  auto operator<=>(const DropPreload&) const = default;
};

/// These four are not laid over the target, so they are advice only. Releases at hand are tried as a whole.
struct ChangePackages {
  enum class How { install, reinstall, upgrade };
  installed::Manager manager = installed::Manager::pip;
  /// The site folder or the conda prefix.
  std::string home;
  How how = How::install;
  /// As the manager takes them. Those to remove go first.
  std::vector<std::string> remove;
  std::vector<std::string> install;
  /// For conda, where all of them come from.
  std::string channel;
  /// For pip, the file or folder to install in place of the one name in `install`.
  installed::Origin origin;
  /// It is not known where they came from, and a stranger may own their names. So there is no command.
  bool lacks_source = false;
  /// Where the libraries will lie, if the loader does not search there.
  std::vector<std::string> folders;
  /// Exactly these releases were tried, so the installer must change nothing else.
  bool is_exact = false;
  /// The folders of this host that have them, and whether others come from the index.
  std::vector<std::string> find_links;
  bool needs_index = true;
  /// The local version of a framework's build, such as "cu118", which only that build's own index has.
  std::string build;
  auto operator<=>(const ChangePackages&) const = default;
};

struct PatchFile {
  enum class What { set_runpath, clear_executable_stack };
  What what;
  std::string path;
  std::string runpath;
  auto operator<=>(const PatchFile&) const = default;
};

struct ConvertLineEndings {
  std::string path;
  auto operator<=>(const ConvertLineEndings&) const = default;
};

struct RemoveMountPoints {
  std::vector<std::string> paths;
  auto operator<=>(const RemoveMountPoints&) const = default;
};

using Change = std::variant<Relink, SetVariable, ReorderImports, RunLdconfig, Permit, Remove, Uninstall,
                            DropPreload, ChangePackages, PatchFile, ConvertLineEndings, RemoveMountPoints>;

inline constexpr const char* kLibraryPath = "LD_LIBRARY_PATH";
inline constexpr const char* kPreload = "LD_PRELOAD";
inline constexpr const char* kPreloadFile = "/etc/ld.so.preload";

/// Puts folders on the search path, first or last.
SetVariable path_with(const Facts& facts, const std::vector<std::string>& folders, bool first = false);

/// The what-if view.
Facts changed(Facts facts, std::span<const elfcheck::Change> steps);
Facts changed(const Facts& facts, const Change& change);
/// What it comes down to. Empty for one that is advice only.
std::vector<elfcheck::Change> steps_of(const Facts& facts, const Change& change);

/// The names of the files for which a search may now end elsewhere; nothing if that cannot be told.
std::optional<StringSet> names_affected(const Facts& facts, const Change& change);

/// Acts on the target when pasted as it stands: beneath a root's folder, and as a Dockerfile line for an
/// image. Empty if there is no such command.
std::string command_for(const Facts& facts, const Change& change);

/// The directory entry itself: links are resolved in its folders, and not in its name.
std::string entry_path(const fs::View& view, const std::string& path);

}  // namespace elfcheck::fixes
