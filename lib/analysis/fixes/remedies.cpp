// Chooses the changes of packages for each cause, and merges those of a kind.
#include <algorithm>
#include <map>

#include "fixes/constraints.hpp"
#include "fixes/fixes.hpp"
#include "fixes/harm.hpp"
#include "fs/path.hpp"
#include "simulate/python_steps.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using facts::Installed;
using How = ChangePackages::How;
using Kind = Remedy::Kind;

using Origin = installed::Origin;

bool is_from_index(const Installed& package) {
  return package.conda != nullptr || package.distribution->origin.kind == Origin::Kind::index;
}

/// A change in the package's environment, with packages from where this one came from.
ChangePackages beside(const Facts& facts, const Installed& package, How how) {
  ChangePackages change{package.conda != nullptr ? installed::Manager::conda : installed::Manager::pip,
                        package.home(), how};
  if (package.conda != nullptr) {
    change.channel = installed::channel_of(facts.view(), *package.conda);
    change.lacks_source = change.channel.empty();
  } else {
    change.lacks_source = !is_from_index(package);
  }
  return change;
}

Remedy reinstall(const Facts& facts, Kind kind, const Installed& package) {
  Remedy remedy{kind, beside(facts, package, How::reinstall)};
  if (package.conda != nullptr) {
    remedy.change.install = {package.name() + "=" + package.version() + "=" + package.conda->build};
    return remedy;
  }
  remedy.change.install = {package.name() + "==" + package.version()};
  const Origin& origin = package.distribution->origin;
  // The public index takes no local versions.
  if (const std::size_t plus = package.version().find('+');
      plus != std::string::npos && is_from_index(package)) {
    remedy.change.build = package.version().substr(plus + 1);
  }
  if (!origin.path.empty() && if_known([&] { return facts.view().exists(origin.path); }, false)) {
    remedy.change.origin = origin;
    remedy.change.lacks_source = false;
  }
  return remedy;
}

Remedy settle(const Facts& facts, const facts::PathConflict& conflict) {
  Remedy remedy = reinstall(facts, Kind::settle_conflicts, {conflict.keep});
  remedy.change.remove = {conflict.drop->name};
  return remedy;
}

/// The recipes name packages that are known to be on the public index.
bool is_known_to_be_public(const Facts& facts, const std::string& name) {
  const auto is_component = [&](const recipes::ComponentRule& rule) {
    return any_glob_matches(rule.packages, name);
  };
  const auto is_framework = [&](const recipes::PackageRecipe& recipe) {
    return any_glob_matches(recipe.distributions, name);
  };
  return std::ranges::any_of(facts.recipes->components, is_component) ||
         std::ranges::any_of(facts.recipes->packages, is_framework);
}

/// With nothing to install yet. What is not installed is taken to come from where the package that asks did.
ChangePackages change_for(const Facts& facts, const facts::Unmet& unmet) {
  ChangePackages change = beside(facts, unmet.found ? unmet.found : unmet.wanted_by, How::install);
  change.home = unmet.wanted_by.home();
  if (unmet.requirement.names_url) {
    change.lacks_source = true;
  } else if (!unmet.found && unmet.wanted_by.conda == nullptr &&
             is_known_to_be_public(facts, unmet.requirement.name)) {
    change.lacks_source = false;
  }
  return change;
}

/// Another release of the package may need the one whose files were overwritten, which its installer would
/// take for whole. With both gone, it brings whichever is needed.
void remove_rival_dependencies(const Facts& facts, const Installed& package, ChangePackages& change) {
  for (const Python& python : facts.contents->pythons) {
    for (const facts::PathConflict& conflict : facts::path_conflicts(facts, python)) {
      std::vector<Installed> users = facts::neighbours_of(facts, {conflict.keep});
      // One that names both, as extras do, can use either.
      std::erase_if(users, [&](const Installed& each) {
        return facts::requires_by_name(each, conflict.keep->name) ==
               facts::requires_by_name(each, conflict.drop->name);
      });
      if (users == std::vector{package} && is_from_index({conflict.keep}) && is_from_index({conflict.drop})) {
        add_once(change.remove, conflict.keep->name);
        add_once(change.remove, conflict.drop->name);
      }
    }
  }
}

/// The asker moves instead, to a release that goes with the one that stays.
Remedy fit_asker(const Facts& facts, const facts::Unmet& unmet) {
  const Installed& asker = unmet.wanted_by;
  Remedy remedy{Kind::fit_asker, beside(facts, asker, How::install)};
  const std::string wanted = installed::pinned_version(unmet.requirement.range);
  // Some packages are released in step with what they pin. Otherwise the installer has to search.
  const bool is_in_step = !wanted.empty() && Release(wanted) == Release(asker.version());
  remedy.change.install = {is_in_step ? asker.name() + "==" + Release(unmet.found.version()).text()
                                      : asker.name() + "!=" + Release(asker.version()).text()};
  hold(unmet.found, remedy.change);
  remedy.change.lacks_source = remedy.change.lacks_source || !is_from_index(unmet.found);
  return remedy;
}

/// What else the asker requires in another release goes along, or it would be the next to fail.
Remedy meet(const Facts& facts, const facts::Unmet& unmet) {
  if (must_stay(facts, unmet)) {
    return fit_asker(facts, unmet);
  }
  const ChangePackages source = change_for(facts, unmet);
  Remedy remedy{Kind::meet_requirements, source};
  const auto add = [&](const installed::Requirement& wanted) {
    const bool needs_space = unmet.wanted_by.conda != nullptr && !wanted.range.empty();
    add_once(remedy.change.install, wanted.name + (needs_space ? " " : "") + wanted.range);
  };
  add(unmet.requirement);
  for (const facts::Unmet& other : facts::unmet_requirements(facts, unmet.wanted_by)) {
    if (unmet.found && other.found && other.found != unmet.found && !other.is_optional &&
        change_for(facts, other) == source && !must_stay(facts, other)) {
      add(other.requirement);
    }
  }
  if (unmet.found) {
    remove_rival_dependencies(facts, unmet.found, remedy.change);
    remedy.change.build = build_of(facts, unmet.found);
  }
  return remedy;
}

std::vector<Remedy> by_metadata(const Facts& facts, const causes::Cause& cause) {
  std::vector<Remedy> remedies;
  const auto* missing = std::get_if<rules::FilesMissing>(&cause.fault.details);
  for (const facts::Gutted& gutted : missing != nullptr ? missing->packages : cause.gutted) {
    remedies.push_back(reinstall(facts, Kind::restore, gutted.package));
  }
  if (const auto* conflict = std::get_if<facts::PathConflict>(&cause.fault.details)) {
    remedies.push_back(settle(facts, *conflict));
  }
  for (const facts::PathConflict& conflict : cause.conflicts) {
    remedies.push_back(settle(facts, conflict));
  }
  if (cause.overwritten) {
    remedies.push_back(reinstall(facts, Kind::restore, cause.overwritten->victim));
  }
  for (const facts::Unmet& unmet : cause.unmet) {
    remedies.push_back(meet(facts, unmet));
  }
  return remedies;
}

/// A package that others hold below a ceiling is most often there already, so the one that holds it has to
/// move.
Installed holder_of(const Facts& facts, Installed package) {
  constexpr int kMaxLevels = 4;
  for (int level = 0; level < kMaxLevels; ++level) {
    const std::vector<Reliance> reliances = reliances_on(facts, package);
    const auto ceiling = std::ranges::find_if(reliances, &Reliance::is_ceiling);
    if (ceiling == reliances.end()) {
      break;
    }
    package = ceiling->user;
  }
  return package;
}

/// Nothing if another package pins it.
std::optional<Remedy> upgrade(const Facts& facts, Kind kind, const Installed& faulty) {
  if (!faulty) {
    return std::nullopt;
  }
  const Installed package = kind == Kind::upgrade_user ? holder_of(facts, faulty) : faulty;
  Remedy remedy{kind, beside(facts, package, How::upgrade)};
  return constrain_upgrade(facts, package, remedy.change) ? std::optional(remedy) : std::nullopt;
}

std::optional<Remedy> for_mismatch(const Facts& facts, const rules::Fault& fault) {
  const Installed user = facts::installed_with(facts, fault.object);
  const Installed provider = facts::installed_with(facts, fault.provider);
  if (user && user == provider) {
    return reinstall(facts, Kind::reinstall, user);
  }
  for (const recipes::Framework* framework : fault.run->frameworks) {
    if (user.distribution != nullptr && framework->distribution != nullptr &&
        user.distribution != framework->distribution &&
        (provider.distribution == framework->distribution ||
         (fault.provider.empty() && simulate::links_against(facts.file(fault.object), *framework)))) {
      Remedy remedy{Kind::match_framework, beside(facts, user, How::upgrade)};
      remedy.change.install = {user.name()};
      if (ChangePackages moved; constrain_upgrade(facts, {framework->distribution}, moved)) {
        remedy.change.install.push_back(moved.install[0]);
      } else {
        hold({framework->distribution}, remedy.change);
      }
      remedy.change.lacks_source = remedy.change.lacks_source || !is_from_index({framework->distribution});
      return remedy;
    }
  }
  if (!provider) {
    return std::nullopt;
  }
  std::optional<Remedy> newer = upgrade(facts, Kind::upgrade_provider, provider);
  return newer ? newer : upgrade(facts, Kind::upgrade_user, user);
}

/// Such as cupy-cuda13x for cupy-cuda12x, where the target has the library of that CUDA only.
std::optional<Remedy> other_cuda_build(const Facts& facts, const causes::Cause& cause) {
  if (cause.other_build.empty() || !is_known_to_be_public(facts, cause.other_build)) {
    return std::nullopt;
  }
  Remedy remedy{Kind::other_cuda_build, beside(facts, cause.wrong_build, How::install)};
  remedy.change.remove = {cause.wrong_build.name()};
  remedy.change.install = {cause.other_build};
  return remedy;
}

/// Every requirement is met, so the user's were too loose: it was released before its provider changed.
std::vector<Remedy> for_link_error(const Facts& facts, const rules::Fault& fault) {
  std::vector<Remedy> remedies;
  const Installed provider = facts::installed_with(facts, fault.provider);
  if (fault.code == Code::numpy_mismatch && provider) {
    const Release built(fault.as<rules::Unlinked>().error->name);
    // The last release of NumPy 1 stands for all that `numpy<2` could give.
    const bool is_refused =
        built.size() == 1 && std::ranges::any_of(reliances_on(facts, provider), [](const Reliance& each) {
          return installed::is_in_range("1.26.4", each.range) == false;
        });
    if (!is_refused) {
      Remedy& remedy =
          remedies.emplace_back(Remedy{Kind::choose_numpy, beside(facts, provider, How::install)});
      remedy.change.install = {built.size() == 1 ? "numpy<2" : "numpy>=" + built.text()};
    }
  }
  if (std::optional<Remedy> newer =
          upgrade(facts, Kind::upgrade_user, facts::installed_with(facts, fault.object))) {
    remedies.push_back(*std::move(newer));
  }
  return remedies;
}

void add_alternatives(const Facts& facts, const rules::Fault& fault, std::vector<Remedy>& remedies) {
  const Installed user = facts::installed_with(facts, fault.object);
  for (const recipes::Alternative& other : facts.recipes->alternatives) {
    if (user.distribution != nullptr && other.distribution == user.name() &&
        any_glob_matches(other.libraries, fault.library)) {
      Remedy& remedy =
          remedies.emplace_back(Remedy{Kind::use_alternative, beside(facts, user, How::reinstall)});
      if (!other.is_addition) {
        remedy.change.remove = {user.name()};
      }
      remedy.change.install = {other.instead + "==" + user.version()};
    }
  }
}

bool is_missing_everywhere(const causes::Cause& cause) {
  using Clue = causes::Clue::Kind;
  return cause.fault.code == Code::library_not_found &&
         std::ranges::count(cause.files, causes::Involved::Part::has, &causes::Involved::part) == 0 &&
         std::ranges::none_of(cause.clues, [](const causes::Clue& clue) {
           return clue.kind == Clue::other_libc || clue.kind == Clue::secure_mode;
         });
}

std::vector<Remedy> from_outside(const Facts& facts, const causes::Cause& cause) {
  const rules::Fault& fault = cause.fault;
  if (std::holds_alternative<rules::Unlinked>(fault.details)) {
    return for_link_error(facts, fault);
  }
  std::vector<Remedy> remedies;
  if (fault.code == Code::bad_library || fault.code == Code::damaged_file ||
      fault.code == Code::other_python) {
    if (const Installed owner =
            facts::installed_with(facts, fault.provider.empty() ? fault.object : fault.provider)) {
      remedies.push_back(reinstall(facts, Kind::reinstall, owner));
    }
  } else if (fault.run == nullptr) {
    return remedies;
  } else if (fault.code == Code::undefined_symbol || fault.code == Code::version_not_found ||
             fault.code == Code::release_mismatch) {
    if (std::optional<Remedy> remedy = for_mismatch(facts, fault)) {
      remedies.push_back(*std::move(remedy));
    }
  } else if (is_missing_everywhere(cause) || fault.code == Code::wrong_cuda_major) {
    if (std::optional<Remedy> remedy = other_cuda_build(facts, cause)) {
      remedies.push_back(*std::move(remedy));
    }
    if (std::optional<ChangePackages> change = component_package(facts, fault)) {
      remedies.push_back({Kind::add_component, *std::move(change)});
    }
    add_alternatives(facts, fault, remedies);
  }
  return remedies;
}

/// Packages from different sources stay apart, or the first source would be asked for all the names.
auto key_of(const Remedy& remedy) {
  const ChangePackages& change = remedy.change;
  return std::tuple(remedy.kind, change.manager, change.home, change.channel, change.origin,
                    change.lacks_source,
                    remedy.kind == Kind::restore || remedy.kind == Kind::reinstall ? change.build : "");
}

void merge_alike(std::vector<std::vector<Remedy>>& remedies) {
  std::map<std::invoke_result_t<decltype(key_of), Remedy>, ChangePackages> merged;
  for (const std::vector<Remedy>& some : remedies) {
    for (const Remedy& remedy : some) {
      ChangePackages& all = merged.try_emplace(key_of(remedy), remedy.change).first->second;
      all.build = all.build.empty() ? remedy.change.build : all.build;
      for (const auto list : {&ChangePackages::remove, &ChangePackages::install, &ChangePackages::folders}) {
        std::ranges::for_each(remedy.change.*list,
                              [&](const std::string& entry) { add_once(all.*list, entry); });
      }
    }
  }
  for (std::vector<Remedy>& some : remedies) {
    std::vector<Remedy> distinct;
    for (const Remedy& remedy : some) {
      if (std::ranges::count(distinct, key_of(remedy), key_of) == 0) {
        distinct.push_back({remedy.kind, merged.at(key_of(remedy))});
      }
    }
    some = std::move(distinct);
  }
}

/// Where one command removes both of two rivals, no other may say to keep one.
void yield_to_removals(std::vector<std::vector<Remedy>>& remedies) {
  std::vector<Remedy> removals;
  for (const std::vector<Remedy>& some : remedies) {
    std::ranges::copy_if(some, std::back_inserter(removals), [](const Remedy& remedy) {
      return remedy.kind == Kind::meet_requirements && !remedy.change.remove.empty();
    });
  }
  for (std::vector<Remedy>& some : remedies) {
    for (Remedy& remedy : some) {
      const auto covers = [&](const Remedy& removal) {
        return has(removal.change.remove, remedy.change.remove[0]);
      };
      if (const auto found =
              remedy.kind == Kind::settle_conflicts ? std::ranges::find_if(removals, covers) : removals.end();
          found != removals.end()) {
        remedy = *found;
      }
    }
  }
}

}  // namespace

std::vector<std::vector<Remedy>> find_remedies(const Facts& facts, const causes::Causes& causes,
                                               const std::vector<std::vector<Attempt>>& attempts) {
  std::vector<std::vector<Remedy>> remedies(attempts.size());
  if (attempts.empty()) {
    return remedies;
  }
  const installed::System system(facts.view());
  std::vector<std::size_t> for_system;
  std::vector<const rules::Fault*> faults;
  for (std::size_t i = 0; i < attempts.size(); ++i) {
    remedies[i] = by_metadata(facts, causes[i]);
    if (std::ranges::count(attempts[i], Attempt::Verdict::verified, &Attempt::verdict) != 0) {
      continue;
    }
    // Another release of the asker may need the system's library just as well.
    const bool is_askers_release =
        !causes[i].unmet.empty() && causes[i].unmet[0].found.distribution != nullptr &&
        causes[i].unmet[0].found == facts::installed_with(facts, causes[i].fault.object);
    if ((remedies[i].empty() || is_askers_release) && is_missing_everywhere(causes[i]) &&
        is_in_system_package(system, causes[i].fault)) {
      for_system.push_back(i);
      faults.push_back(&causes[i].fault);
    }
    if (remedies[i].empty()) {
      remedies[i] = from_outside(facts, causes[i]);
    }
  }
  yield_to_removals(remedies);
  merge_alike(remedies);
  for (std::vector<Remedy>& some : remedies) {
    for (Remedy& remedy : some) {
      remedy.harm = harm_of(facts, remedy.change, nullptr);
    }
  }
  if (const std::optional<ChangePackages> change =
          faults.empty() ? std::nullopt : system_packages(facts, faults)) {
    for (const std::size_t i : for_system) {
      remedies[i].insert(std::ranges::find_if_not(remedies[i], &Remedy::mends_cause),
                         {Kind::add_to_system, *change});
    }
  }
  return remedies;
}

}  // namespace elfcheck::fixes
