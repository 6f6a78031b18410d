#include "facts/packages.hpp"

#include <algorithm>

#include "fs/path.hpp"
#include "installed/marker.hpp"
#include "support/failure.hpp"

namespace elfcheck::facts {
namespace {

using installed::Distribution;
using installed::RecordedFile;
using installed::Requirement;

// Packages that share a namespace each bring a small __init__.py, and do as well without it.
constexpr std::uint64_t kMaxSharedInitSize = 300;

const Python* python_of(const Facts& facts, const Installed& package) {
  const auto found = std::ranges::find_if(facts.contents->pythons, [&](const Python& python) {
    return has(python.environment.site_folders, package.home());
  });
  return found == facts.contents->pythons.end() ? nullptr : &*found;
}

std::vector<Unmet> unmet_in_conda(const Facts& facts, const Installed& package) {
  std::vector<Unmet> unmet;
  const std::vector<installed::CondaPackage>& all = facts.owners->conda_packages(package.home());
  for (const std::string& line : package.conda->depends) {
    const Requirement wanted = installed::parse_conda_dependency(line);
    const auto found = std::ranges::find(all, wanted.name, &installed::CondaPackage::name);
    // Such a name stands for a property of the machine.
    if (found == all.end()
            ? !wanted.name.starts_with("__")
            : installed::is_in_conda_range(found->version, found->build, wanted.range) == false) {
      unmet.push_back({package, wanted, {.conda = found == all.end() ? nullptr : &*found}});
    }
  }
  return unmet;
}

/// `extra` is empty for the distribution's own requirements.
void add_unmet(const python::Environment& environment, const Distribution& asker, const std::string& extra,
               std::vector<Unmet>& unmet) {
  Variables values = environment.marker_values();
  values["extra"] = extra;
  StringSet met;
  std::vector<Unmet> own;
  std::vector<Unmet> through_extras;
  for (const std::string& line : asker.requirements) {
    const Requirement wanted = installed::parse_requirement(line);
    const bool applies = installed::requirement_applies(line, values).value_or(false);
    const Distribution* found = environment.find_distribution({wanted.name});
    if (!applies && !extra.empty()) {
      continue;
    }
    if (found == nullptr || installed::is_in_range(found->version, wanted.range) == false) {
      own.push_back({{&asker}, wanted, {found}, !applies});
    } else {
      met.insert(wanted.name);
    }
    for (const std::string& further : wanted.extras) {
      if (found != nullptr && applies && extra.empty()) {
        add_unmet(environment, *found, further, through_extras);
      }
    }
  }
  // Extras for different set-ups may ask for different releases of one package.
  std::ranges::copy_if(own, std::back_inserter(unmet), [&](const Unmet& each) {
    return !each.is_optional || !met.contains(each.requirement.name);
  });
  // They come last, as a package's own pin says best what it was built for.
  std::ranges::copy(through_extras, std::back_inserter(unmet));
}

bool is_gone(const fs::View& view, const std::string& path) {
  const auto look = [&] {
    const auto node = view.resolve_link(path);
    return !node && node.error() == std::errc::no_such_file_or_directory;
  };
  return if_recorded(look, false);
}

std::vector<std::string> missing_of(const fs::View& view, const installed::CondaPackage& package) {
  // pip may have put another release of the Python part in its place.
  const bool was_replaced = std::ranges::any_of(package.files, [&](const std::string& path) {
    return path.ends_with("/METADATA") && is_gone(view, path);
  });
  std::vector<std::string> missing;
  std::ranges::copy_if(package.files, std::back_inserter(missing), [&](const std::string& path) {
    return is_library_name(fs::name_of(path)) && !(was_replaced && contains(path, "/site-packages/")) &&
           is_gone(view, path);
  });
  return missing;
}

PathConflict settle(const Facts& facts, const std::string& path, const Distribution& first,
                    const Distribution& second, const Distribution* survivor) {
  const auto count_users = [&](const Distribution& wanted) {
    return std::ranges::count_if(neighbours_of(facts, {&wanted}),
                                 [&](const Installed& each) { return requires_by_name(each, wanted.name); });
  };
  using Reason = PathConflict::Reason;
  const bool by_gpu = contains(first.name, "-gpu") != contains(second.name, "-gpu");
  const bool by_users = (count_users(first) == 0) != (count_users(second) == 0);
  const bool keeps_first = by_gpu     ? contains(first.name, "-gpu")
                           : by_users ? count_users(first) > 0
                                      : survivor == &first;
  return {path, keeps_first ? &first : &second, keeps_first ? &second : &first, survivor,
          by_gpu     ? Reason::uses_gpu
          : by_users ? Reason::is_required
                     : Reason::is_there};
}

}  // namespace

std::string Installed::home() const {
  return conda != nullptr ? conda->prefix : std::string(fs::parent_of(distribution->metadata_path));
}

Installed installed_with(const Facts& facts, const std::string& path) {
  if (const installed::Owner* owner = path.ends_with(".py") ? nullptr : facts.owners->of(path)) {
    return {owner->distribution, facts.owners->conda_package_of(path)};
  }
  for (const Python& python : facts.contents->pythons) {
    for (const Distribution& distribution : python.environment.distributions) {
      const auto covers = [&](const std::string& top) {
        return top == path || (top.ends_with("/__init__.py") && fs::is_within(path, fs::parent_of(top)));
      };
      if (path.ends_with(".py") && (covers(distribution.top_source) ||
                                    std::ranges::any_of(distribution.roots, covers, &RecordedFile::path))) {
        const installed::CondaPackage* conda =
            facts.owners->conda_package_of(distribution.metadata_path + "/METADATA");
        return conda != nullptr ? Installed{.conda = conda} : Installed{&distribution};
      }
    }
  }
  return {};
}

std::vector<Installed> neighbours_of(const Facts& facts, const Installed& package) {
  std::vector<Installed> all;
  if (package.conda != nullptr) {
    for (const installed::CondaPackage& each : facts.owners->conda_packages(package.home())) {
      all.push_back({.conda = &each});
    }
  } else if (const Python* python = python_of(facts, package)) {
    for (const Distribution& each : python->environment.distributions) {
      all.push_back({&each});
    }
  }
  return all;
}

bool requires_by_name(const Installed& package, const std::string& name) {
  return std::ranges::any_of(
      package.conda != nullptr ? package.conda->depends : package.distribution->requirements,
      [&](const std::string& line) {
        return installed::required_name(line) == installed::canonical_name(name);
      });
}

std::vector<Unmet> unmet_requirements(const Facts& facts, const Installed& package) {
  if (package.conda != nullptr) {
    return unmet_in_conda(facts, package);
  }
  std::vector<Unmet> unmet;
  if (const Python* python = package ? python_of(facts, package) : nullptr) {
    add_unmet(python->environment, *package.distribution, "", unmet);
  }
  return unmet;
}

std::vector<Unmet> absent_providers(const Facts& facts, const std::string& file, std::string_view module) {
  const Installed user = installed_with(facts, file);
  std::vector<Unmet> unmet = user ? unmet_requirements(facts, user) : std::vector<Unmet>();
  // As pyyaml has yaml, and python-dateutil has dateutil.
  const std::string wanted = installed::canonical_name(module.substr(module.rfind('.') + 1));
  std::erase_if(unmet,
                [&](const Unmet& each) { return each.found || !contains(each.requirement.name, wanted); });
  return unmet;
}

std::vector<Gutted> gutted_packages(const Facts& facts, const Python& python) {
  const fs::View& view = facts.view();
  std::vector<Gutted> gutted;
  const StringSet seen(python.packages.libraries.begin(), python.packages.libraries.end());
  for (const Distribution& distribution : python.environment.distributions) {
    Gutted found{{&distribution}};
    for (const RecordedFile& root : distribution.roots) {
      const bool may_be_shared = root.path.ends_with("/__init__.py") && root.size <= kMaxSharedInitSize;
      // Slim images drop stray tests, and may keep only the bytecode.
      if (is_gone(view, may_be_shared ? std::string(fs::parent_of(root.path)) : root.path) &&
          !fs::name_of(fs::parent_of(root.path)).starts_with("test") && is_gone(view, root.path + "c")) {
        found.missing.push_back(root.path);
      }
    }
    for (const RecordedFile& library : distribution.libraries) {
      if (!seen.contains(library.path) && !contains(library.path, "/tests/") && is_gone(view, library.path)) {
        found.missing.push_back(library.path);
      }
    }
    if (found.missing.empty() && !distribution.top_source.empty() &&
        is_gone(view, std::string(fs::parent_of(distribution.top_source)))) {
      found.missing.push_back(distribution.top_source);
    }
    if (!found.missing.empty() && distribution.installer != "conda") {
      gutted.push_back(std::move(found));
    }
  }
  if (const std::string& prefix = python.environment.prefix;
      !prefix.empty() && !is_gone(view, prefix + "/conda-meta")) {
    for (const installed::CondaPackage& package : facts.owners->conda_packages(prefix)) {
      if (std::vector<std::string> missing = missing_of(view, package); !missing.empty()) {
        gutted.push_back({{.conda = &package}, std::move(missing)});
      }
    }
  }
  return gutted;
}

std::vector<PathConflict> path_conflicts(const Facts& facts, const Python& python) {
  std::vector<PathConflict> conflicts;
  StringMap<std::pair<const Distribution*, const RecordedFile*>> claims;
  StringSet reported;
  for (const Distribution& second : python.environment.distributions) {
    for (const RecordedFile& library : second.libraries) {
      const auto [first, first_library] = claims.try_emplace(library.path, &second, &library).first->second;
      const bool same_bytes = !library.hash.empty() && first_library->hash == library.hash;
      if (first == &second || same_bytes ||
          !reported.insert(first->metadata_path + second.metadata_path).second) {
        continue;
      }
      const auto node = facts.view().resolve(library.path);
      const bool sizes_tell =
          node && (node->status.size == library.size) != (node->status.size == first_library->size);
      conflicts.push_back(settle(facts, library.path, *first, second,
                                 !sizes_tell                         ? nullptr
                                 : node->status.size == library.size ? &second
                                                                     : first));
    }
  }
  return conflicts;
}

std::optional<Overwritten> overwritten_in_conda(const Facts& facts, const std::string& path) {
  const installed::CondaPackage* owner = path.empty() ? nullptr : facts.owners->conda_package_of(path);
  const auto node = owner != nullptr ? facts.view().resolve(path) : std::errc::invalid_argument;
  if (!node) {
    return std::nullopt;
  }
  const std::string own_name(fs::name_of(path));
  const auto is_it = [&](const std::string& file) {
    return fs::name_of(file) == own_name && facts.view().same_file(file, path);
  };
  std::vector<const installed::CondaPackage*> claimants;
  for (const installed::CondaPackage& package : facts.owners->conda_packages(owner->prefix)) {
    if (std::ranges::any_of(package.files, is_it)) {
      claimants.push_back(&package);
    }
  }
  Overwritten found{path};
  for (const installed::CondaPackage* package : claimants.size() > 1 ? claimants : decltype(claimants)()) {
    // The name may be a link, which each package points to a file of its own.
    const bool has_bytes = has(installed::library_sizes(facts.view(), *package), node->status.size);
    (has_bytes ? found.survivor : found.victim) = {.conda = package};
  }
  return found.victim && found.survivor ? std::optional(found) : std::nullopt;
}

std::optional<Shadowed> shadowed_by_user_site(const Facts& facts, const Installed& package) {
  const Python* python = package.distribution != nullptr ? python_of(facts, package) : nullptr;
  if (python == nullptr || package.home() != python->environment.user_site) {
    return std::nullopt;
  }
  for (const Distribution& other : python->environment.distributions) {
    if (other.name == package.name() && Installed{&other}.home() != package.home()) {
      return Shadowed{package, {&other}};
    }
  }
  return std::nullopt;
}

}  // namespace elfcheck::facts
