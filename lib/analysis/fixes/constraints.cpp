#include "fixes/constraints.hpp"

#include <algorithm>

namespace elfcheck::fixes {
namespace {

using facts::Installed;

bool is_framework(const Facts& facts, const Installed& package) {
  return std::ranges::any_of(facts.contents->pythons, [&](const Python& python) {
    return package.distribution != nullptr && std::ranges::count(python.frameworks, package.distribution,
                                                                 &recipes::Framework::distribution) != 0;
  });
}

bool is_pin(const Reliance& reliance) { return !installed::pinned_version(reliance.range).empty(); }

/// Another release of it may be built for a CUDA that the driver cannot run.
bool is_chosen_build(const Facts& facts, const Installed& package) {
  return is_framework(facts, package) && (!facts.options.driver.empty() || contains(package.version(), "+"));
}

std::string local_version(const std::string& version) {
  return contains(version, "+") ? version.substr(version.find('+') + 1) : "";
}

}  // namespace

std::vector<Reliance> reliances_on(const Facts& facts, const Installed& package) {
  std::vector<Reliance> found;
  if (package.distribution == nullptr) {
    return found;
  }
  for (const Installed& user : facts::neighbours_of(facts, package)) {
    for (const std::string& line : user.distribution->requirements) {
      if (installed::required_name(line) != package.name() ||
          contains(line.substr(std::min(line.find(';'), line.size())), "extra")) {
        continue;
      }
      const installed::Requirement wanted = installed::parse_requirement(line);
      if (!wanted.range.empty() && installed::is_in_range(package.version(), wanted.range) == true) {
        found.push_back({user, wanted.range});
      }
    }
  }
  return found;
}

bool must_stay(const Facts& facts, const facts::Unmet& unmet) {
  if (unmet.found.distribution == nullptr || unmet.wanted_by.distribution == nullptr ||
      std::ranges::any_of(reliances_on(facts, unmet.wanted_by), is_pin)) {
    return false;
  }
  const std::vector<facts::Unmet> all = facts::unmet_requirements(facts, unmet.wanted_by);
  const std::string wanted = installed::pinned_version(unmet.requirement.range);
  const auto would_break = [&](const Reliance& reliance) {
    const bool moves_along = std::ranges::count(all, reliance.user, &facts::Unmet::found) != 0;
    return !moves_along &&
           (wanted.empty() ? is_pin(reliance) : installed::is_in_range(wanted, reliance.range) == false);
  };
  return std::ranges::any_of(reliances_on(facts, unmet.found), would_break) ||
         (!wanted.empty() && is_chosen_build(facts, unmet.found));
}

void hold(const Installed& package, ChangePackages& change) {
  add_once(change.install, package.name() + "==" + package.version());
  change.build = change.build.empty() ? local_version(package.version()) : change.build;
}

bool constrain_upgrade(const Facts& facts, const Installed& package, ChangePackages& change) {
  const std::vector<Reliance> reliances = reliances_on(facts, package);
  std::vector<std::string> ceilings;
  for (const Reliance& reliance : reliances) {
    if (reliance.is_ceiling()) {
      add_once(ceilings, reliance.range);
    }
  }
  change.install.push_back(package.name() + join(ceilings, ","));
  for (const Installed& other :
       package.distribution != nullptr ? facts::neighbours_of(facts, package) : std::vector<Installed>()) {
    const auto is_pin_of_third = [&](const Reliance& each) { return each.user != package && is_pin(each); };
    if (other != package && facts::requires_by_name(package, other.name()) &&
        other.distribution->origin.kind == installed::Origin::Kind::index &&
        (is_chosen_build(facts, other) || std::ranges::any_of(reliances_on(facts, other), is_pin_of_third))) {
      hold(other, change);
    }
  }
  return std::ranges::none_of(reliances, is_pin) && !is_chosen_build(facts, package);
}

std::string build_of(const Facts& facts, const Installed& package) {
  return is_framework(facts, package) ? local_version(package.version()) : "";
}

}  // namespace elfcheck::fixes
