// What the metadata of installed packages says is wrong with them.
#pragma once

#include "facts/facts.hpp"
#include "installed/requirement.hpp"

namespace elfcheck::facts {

/// A distribution or a conda package.
struct Installed {
  const installed::Distribution* distribution = nullptr;
  const installed::CondaPackage* conda = nullptr;

  explicit operator bool() const { return distribution != nullptr || conda != nullptr; }
  bool operator==(const Installed&) const = default;
  const std::string& name() const { return conda != nullptr ? conda->name : distribution->name; }
  const std::string& version() const { return conda != nullptr ? conda->version : distribution->version; }
  std::string label() const { return name() + " " + version(); }
  /// Its conda prefix, or its site folder.
  std::string home() const;
};

/// For a library, a program or a package's source file. Empty if neither pip nor conda installed it.
Installed installed_with(const Facts& facts, const std::string& path);

struct Unmet {
  Installed wanted_by;
  installed::Requirement requirement;
  /// Empty if nothing of that name is installed.
  Installed found;
  /// Only an extra asks for it, and nothing is known to ask for that extra.
  bool is_optional = false;
};

/// With those of the extras that it asks of other distributions.
std::vector<Unmet> unmet_requirements(const Facts& facts, const Installed& package);
/// What the package of the file requires that is not installed, and whose name is like the module's.
std::vector<Unmet> absent_providers(const Facts& facts, const std::string& file, std::string_view module);
/// All packages beside it, and itself.
std::vector<Installed> neighbours_of(const Facts& facts, const Installed& package);
bool requires_by_name(const Installed& package, const std::string& name);

struct Gutted {
  Installed package;
  std::vector<std::string> missing;
};

/// Those whose libraries or top-level modules are not all there.
std::vector<Gutted> gutted_packages(const Facts& facts, const Python& python);

struct PathConflict {
  std::string path;
  const installed::Distribution* keep;
  const installed::Distribution* drop;
  /// The one whose file is there, if sizes tell.
  const installed::Distribution* survivor;
  enum class Reason { uses_gpu, is_required, is_there } reason;
};

/// One for each two distributions that install different libraries under one path.
std::vector<PathConflict> path_conflicts(const Facts& facts, const Python& python);

/// A file that two conda packages list, and whose bytes are those of the other.
struct Overwritten {
  std::string path;
  Installed victim;
  Installed survivor;
};

std::optional<Overwritten> overwritten_in_conda(const Facts& facts, const std::string& path);

struct Shadowed {
  Installed in_user_site;
  Installed hidden;
};

std::optional<Shadowed> shadowed_by_user_site(const Facts& facts, const Installed& package);

}  // namespace elfcheck::facts
