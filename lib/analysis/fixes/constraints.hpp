// Holds a change of packages that cannot be tried against what is installed, so that it breaks nothing else.
#pragma once

#include "facts/packages.hpp"
#include "fixes/change.hpp"

namespace elfcheck::fixes {

/// A requirement on a package that its installed release meets.
struct Reliance {
  facts::Installed user;
  std::string range;

  bool is_ceiling() const { return range.find_first_of("<~*") != std::string::npos; }
};

std::vector<Reliance> reliances_on(const Facts& facts, const facts::Installed& package);

/// Whether the package should stay at its release although `unmet.wanted_by` asks for another: a third
/// package pins it, or it is a framework's build that was chosen for a driver.
bool must_stay(const Facts& facts, const facts::Unmet& unmet);

/// For an upgrade of the package: the ranges that others ask of it, and the pins that others have on what it
/// requires. Says whether that leaves it any room.
bool constrain_upgrade(const Facts& facts, const facts::Installed& package, ChangePackages& change);

/// Keeps the package where it is, and has the build's index searched.
void hold(const facts::Installed& package, ChangePackages& change);

/// Such as "cu118" for a framework's release 2.5.1+cu118; empty for any other package.
std::string build_of(const Facts& facts, const facts::Installed& package);

}  // namespace elfcheck::fixes
