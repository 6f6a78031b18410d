// From the files of a fault to what their packages' metadata says is wrong.
#include <algorithm>

#include "causes/causes.hpp"
#include "fs/path.hpp"

namespace elfcheck::causes {
namespace {

using facts::Installed;
using facts::Unmet;

/// The object's package first, and then those that brought it in.
std::vector<Installed> askers_of(const Facts& facts, const Cause& cause) {
  std::vector<std::string> paths{cause.fault.object};
  paths.insert(paths.end(), cause.chain.rbegin(), cause.chain.rend());
  if (const rules::LoadProblem* load = cause.fault.load(); load != nullptr && load->event != nullptr) {
    paths.push_back(load->event->site.file);
  }
  std::vector<Installed> askers;
  for (const std::string& path : paths) {
    if (const Installed package = facts::installed_with(facts, path)) {
      add_once(askers, package);
    }
  }
  return askers;
}

void blame_gutted(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  const auto is_wanted = [&](const std::string& path) {
    return fault.code == Code::module_not_found
               ? path == fault.object
               : !fault.library.empty() && fs::name_of(path).starts_with(fs::name_of(fault.library));
  };
  for (const Python& python : facts.contents->pythons) {
    std::vector<facts::Gutted> gutted = facts::gutted_packages(facts, python);
    // The one that matters here comes first, and one command restores them all.
    if (std::ranges::stable_partition(gutted, [&](const facts::Gutted& each) {
          return std::ranges::any_of(each.missing, is_wanted);
        }).begin() != gutted.begin()) {
      cause.gutted = std::move(gutted);
    }
  }
}

void blame_overwritten(const Facts& facts, Cause& cause) {
  cause.overwritten = facts::overwritten_in_conda(facts, cause.fault.provider);
  for (const Suspect& suspect : cause.suspects) {
    cause.overwritten = cause.overwritten
                            ? cause.overwritten
                            : facts::overwritten_in_conda(facts, cause.fault.run->path_of(suspect.id));
  }
  const Installed object = facts::installed_with(facts, cause.fault.object);
  const Installed provider = facts::installed_with(facts, cause.fault.provider);
  for (const Python& python : facts.contents->pythons) {
    std::ranges::copy_if(facts::path_conflicts(facts, python), std::back_inserter(cause.conflicts),
                         [&](const facts::PathConflict& each) {
                           return each.drop == object.distribution || each.drop == provider.distribution;
                         });
  }
}

/// Either side may be the one that is out of the other's range, or of a third package's.
void blame_release(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  std::vector<Installed> culprits{facts::installed_with(facts, fault.provider)};
  for (const Suspect& suspect : cause.suspects) {
    culprits.push_back(facts::installed_with(facts, fault.run->path_of(suspect.id)));
  }
  culprits.push_back(facts::installed_with(facts, fault.object));
  std::erase(culprits, Installed());
  for (const Installed& culprit : culprits) {
    std::vector<Installed> askers = askers_of(facts, cause);
    std::ranges::copy(facts::neighbours_of(facts, culprit), std::back_inserter(askers));
    for (const Installed& asker : askers) {
      for (const Unmet& unmet : facts::unmet_requirements(facts, asker)) {
        if (unmet.found == culprit && (!unmet.is_optional || has(askers_of(facts, cause), asker))) {
          cause.unmet.push_back(unmet);
          return;
        }
      }
    }
  }
}

bool is_named_like(const std::string& package, std::string_view library) {
  const std::string stem = to_lower(library_stem(library).substr(library.starts_with("lib") ? 3 : 0));
  return std::ranges::any_of(split(package, "-"), [&](std::string_view word) {
    word.remove_prefix(word.starts_with("lib") ? 3 : 0);
    return word.size() > 2 && stem.size() > 2 && (stem.starts_with(word) || word.starts_with(stem));
  });
}

void blame_missing(const Facts& facts, Cause& cause) {
  const std::string_view library = fs::name_of(cause.fault.library);
  const recipes::ComponentRule* rule = facts.recipes->component_of(library);
  for (const Installed& asker : askers_of(facts, cause)) {
    const std::vector<Unmet> unmet = facts::unmet_requirements(facts, asker);
    const auto would_have_it = [&](const Unmet& each) {
      const recipes::Framework* framework =
          cause.fault.run->plan.python == nullptr
              ? nullptr
              : cause.fault.run->plan.python->framework_named(each.requirement.name);
      return rule != nullptr
                 ? any_glob_matches(rule->packages, each.requirement.name)
                 : !each.is_optional &&
                       (is_named_like(each.requirement.name, library) ||
                        (framework != nullptr && any_glob_matches(framework->recipe->provides, library)));
    };
    std::ranges::copy_if(unmet, std::back_inserter(cause.unmet), would_have_it);
    cause.unmet.resize(std::min<std::size_t>(cause.unmet.size(), 1));
    // conda packages name every library that they link, and frameworks need their NVIDIA wheels all together.
    const bool is_by_name = !cause.unmet.empty();
    for (const Unmet& each : unmet) {
      const bool is_part =
          std::ranges::any_of(facts.recipes->components, [&](const recipes::ComponentRule& other) {
            return any_glob_matches(other.packages, each.requirement.name);
          });
      if (!each.found && (!is_by_name || each.requirement.name != cause.unmet[0].requirement.name) &&
          (asker.conda != nullptr ? cause.fault.provider.empty()
                                  : is_by_name && rule != nullptr && is_part && !each.is_optional)) {
        cause.unmet.push_back(each);
      }
    }
    if (!cause.unmet.empty()) {
      return;
    }
  }
}

void blame_user_site(const Facts& facts, Cause& cause) {
  for (const std::string& path : {cause.fault.provider, cause.fault.object}) {
    if (!cause.shadowed && !path.empty()) {
      cause.shadowed = facts::shadowed_by_user_site(facts, facts::installed_with(facts, path));
    }
  }
}

void blame_cuda_build(const Facts& facts, Cause& cause) {
  const auto other = std::ranges::find(cause.clues, Clue::Kind::other_major, &Clue::kind);
  const recipes::ComponentRule* rule = facts.recipes->component_of(fs::name_of(cause.fault.library));
  if (other == cause.clues.end() || rule == nullptr || !rule->named_after_cuda) {
    return;
  }
  const std::string wanted = release_in_file_name(fs::name_of(cause.fault.library)).first(1).text();
  const std::string present = release_in_file_name(fs::name_of(other->path)).first(1).text();
  for (const Installed& asker : askers_of(facts, cause)) {
    for (const std::string mark : {"-cuda", "-cu"}) {
      if (asker.distribution != nullptr && !asker.name().starts_with("nvidia-") &&
          contains(asker.name(), mark + wanted)) {
        cause.wrong_build = asker;
        cause.other_build = replace_all(asker.name(), mark + wanted, mark + present);
        return;
      }
    }
  }
}

/// The release that another package requires may not ask for the library at all.
void blame_askers_release(const Facts& facts, Cause& cause) {
  const Installed asker = facts::installed_with(facts, cause.fault.object);
  for (const Installed& other : asker ? facts::neighbours_of(facts, asker) : std::vector<Installed>()) {
    if (!facts::requires_by_name(other, asker.name())) {
      continue;
    }
    for (const Unmet& unmet : facts::unmet_requirements(facts, other)) {
      if (unmet.found == asker && !unmet.is_optional) {
        cause.unmet.push_back(unmet);
        return;
      }
    }
  }
}

/// A requirement of the user that is not met explains a link error best.
void blame_link_error(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  if (!fault.provider.empty()) {
    blame_release(facts, cause);
  } else if (std::vector<Unmet> absent = facts::absent_providers(facts, fault.object, fault.library);
             !absent.empty()) {
    cause.unmet = {std::move(absent[0])};
  }
}

}  // namespace

void blame_packages(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  blame_user_site(facts, cause);
  if (std::holds_alternative<rules::Unlinked>(fault.details)) {
    blame_link_error(facts, cause);
    return;
  }
  if (const auto* pin = std::get_if<Unmet>(&fault.details)) {
    cause.unmet = {*pin};
    return;
  }
  const bool is_mismatch = fault.code == Code::undefined_symbol || fault.code == Code::version_not_found ||
                           fault.code == Code::release_mismatch || fault.code == Code::mixed_releases ||
                           fault.code == Code::wrong_cuda_major;
  if (fault.run == nullptr ||
      (!is_mismatch && fault.code != Code::library_not_found && fault.code != Code::module_not_found)) {
    return;
  }
  blame_gutted(facts, cause);
  if (cause.gutted.empty()) {
    blame_overwritten(facts, cause);
  }
  if (!cause.gutted.empty() || !cause.conflicts.empty() || cause.overwritten ||
      fault.code == Code::module_not_found) {
    return;
  }
  if (!is_mismatch) {
    blame_cuda_build(facts, cause);
    blame_missing(facts, cause);
    if (cause.wrong_build && std::ranges::all_of(cause.unmet, &Unmet::is_optional)) {
      cause.unmet.clear();
      return;
    }
  }
  // A package of the wrong release may also ask for libraries that the right one would not.
  if (cause.unmet.empty() &&
      (is_mismatch || facts.recipes->component_of(fs::name_of(fault.library)) != nullptr)) {
    blame_release(facts, cause);
  } else if (cause.unmet.empty()) {
    blame_askers_release(facts, cause);
  }
}

}  // namespace elfcheck::causes
