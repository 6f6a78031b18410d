// What one package asks of another, by pip's rules and by conda's.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::installed {

struct Requirement {
  std::string name;
  /// Empty for any version. conda's may end in a space and a build.
  std::string range;
  std::vector<std::string> extras;
  /// It is `name @ URL`, so the index's package of that name is not the one that is meant.
  bool names_url = false;
};

/// A Requires-Dist line. Its marker is left out.
Requirement parse_requirement(std::string_view line);
/// An entry of a conda record's `depends`.
Requirement parse_conda_dependency(std::string_view line);

/// PEP 440, with pre-releases allowed, as for what is installed already. Nothing if either cannot be read.
std::optional<bool> is_in_range(std::string_view version, std::string_view range);
/// As pip prefers them: any final release before a pre-release, and then the newer.
bool is_preferred(std::string_view version, std::string_view other);
/// The one release that the range allows; empty if it allows more.
std::string pinned_version(std::string_view range);
std::optional<bool> is_in_conda_range(std::string_view version, std::string_view build,
                                      std::string_view range);

}  // namespace elfcheck::installed
