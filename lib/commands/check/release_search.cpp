#include "check/release_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fixes/harm.hpp"
#include "fs/path.hpp"
#include "installed/marker.hpp"
#include "support/failure.hpp"
#include "target/wheel_targets.hpp"

namespace elfcheck::commands {
namespace {

using causes::Cause;
using installed::Requirement;
using target::ShelvedWheel;

/// Where an installer would put them.
std::string own_site_of(const python::Environment& environment) {
  const auto found = std::ranges::find_if(environment.site_folders, [&](const std::string& folder) {
    return !has(environment.added_folders, folder) && folder != environment.user_site;
  });
  return found == environment.site_folders.end() ? "" : *found;
}

bool depends_on_releases(const rules::Fault& fault) {
  return std::holds_alternative<rules::Unlinked>(fault.details) || fault.is_load_failure() ||
         has(std::vector{Code::broken_pin, Code::release_mismatch, Code::mixed_releases,
                         Code::wrong_cuda_major, Code::module_not_found, Code::other_python,
                         Code::driver_too_old},
             fault.code);
}

}  // namespace

ReleaseSearch::ReleaseSearch(const Outcome& outcome, const causes::Causes& causes, const Python& python)
    : outcome_(outcome),
      causes_(causes),
      environment_(python.environment),
      site_(own_site_of(environment_)),
      shelf_(outcome.facts.options, outcome.facts.control,
             target::wheel_host_of(outcome.facts.view(), environment_)) {}

bool ReleaseSearch::has_wheels(const Facts& facts) {
  return !target::Shelf(facts.options, facts.control, {}).is_empty();
}

std::vector<std::string> ReleaseSearch::packages_in(const Facts& facts, const Cause& cause) {
  const rules::Fault& fault = cause.fault;
  std::vector<std::string> names;
  const auto add_owner = [&](const std::string& path) {
    if (const facts::Installed package = facts::installed_with(facts, path);
        package.distribution != nullptr) {
      add_once(names, package.name());
    }
  };
  for (const facts::Unmet& unmet : cause.unmet) {
    add_once(names, unmet.requirement.name);
  }
  add_owner(fault.provider);
  for (const causes::Suspect& suspect : cause.suspects) {
    add_owner(fault.run->path_of(suspect.id));
  }
  if (const std::string module = replace_all(fault.library, ".", "/");
      fault.code == Code::module_not_found || fault.code == Code::library_not_found) {
    for (const std::string& name :
         shelf_.providers_of({"/" + module + "/__init__.py", "/" + module + ".*", "*/" + fault.library})) {
      add_once(names, name);
    }
  }
  add_owner(fault.object);
  // The provider may be there only because its framework is, or no dependency may stand out.
  for (const recipes::Framework* framework :
       fault.run != nullptr ? fault.run->frameworks : decltype(fault.run->frameworks)()) {
    if (framework->distribution != nullptr) {
      add_once(names, framework->distribution->name);
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    const installed::Distribution* present = environment_.find_distribution({name});
    return present != nullptr &&
           (present->installer == "conda" || fs::parent_of(present->metadata_path) != site_);
  });
  return names;
}

std::string ReleaseSearch::version_of(const std::string& name, const Choice& choice) const {
  const installed::Distribution* present = environment_.find_distribution({name});
  return choice.contains(name) ? choice.at(name)->version : present != nullptr ? present->version : "";
}

std::vector<Requirement> ReleaseSearch::requirements_of(const std::string& name, const Choice& choice) {
  Variables values = environment_.marker_values();
  values["extra"] = "";
  std::vector<Requirement> found;
  try {
    for (const std::string& line : choice.contains(name)
                                       ? shelf_.metadata_of(*choice.at(name)).requirements
                                       : environment_.find_distribution({name})->requirements) {
      if (installed::requirement_applies(line, values).value_or(false)) {
        found.push_back(installed::parse_requirement(line));
      }
    }
  } catch (const Failure&) {
    // The wheel is damaged, which its trial will tell.
    found.clear();
  }
  return found;
}

std::vector<std::pair<std::string, Requirement>> ReleaseSearch::broken_by(const Choice& choice) {
  std::vector<std::string> users;
  std::ranges::transform(choice, std::back_inserter(users), &Choice::value_type::first);
  for (const installed::Distribution& other : environment_.distributions) {
    if (std::ranges::any_of(
            choice, [&](const auto& each) { return facts::requires_by_name({&other}, each.first); })) {
      add_once(users, other.name);
    }
  }
  std::vector<std::pair<std::string, Requirement>> broken;
  for (const std::string& user : users) {
    for (const Requirement& wanted : requirements_of(user, choice)) {
      const std::string version = version_of(wanted.name, choice);
      if ((choice.contains(user) || choice.contains(wanted.name)) &&
          (version.empty() || installed::is_in_range(version, wanted.range) == false)) {
        broken.emplace_back(user, wanted);
      }
    }
  }
  return broken;
}

ReleaseSearch::Choice ReleaseSearch::completed(Choice choice) {
  constexpr std::size_t kMaxWheels = 32;
  for (std::size_t before = 0; before < choice.size() && choice.size() < kMaxWheels;) {
    before = choice.size();
    for (const auto& [user, wanted] : broken_by(choice)) {
      // Of the two, the one that has not been chosen yet gives way.
      const std::string name = choice.contains(wanted.name) ? user : wanted.name;
      for (const ShelvedWheel& wheel : shelf_.releases_of(name)) {
        Choice with = choice;
        if (with.emplace(name, &wheel).second &&
            std::ranges::none_of(broken_by(with), [&](const auto& still) {
              return still.second.name == name || (still.first == name && choice.contains(still.second.name));
            })) {
          choice = std::move(with);
        }
      }
    }
  }
  return choice;
}

void ReleaseSearch::add_candidates(const Candidate& base, const std::vector<std::string>& names,
                                   std::vector<Candidate>& queue) {
  for (const std::string& name : names) {
    for (const ShelvedWheel& wheel : shelf_.releases_of(name)) {
      Choice alone = base.choice;
      if (wheel.version == version_of(name, base.choice) || !alone.emplace(name, &wheel).second) {
        continue;
      }
      for (const Choice& choice : {alone, completed(alone)}) {
        queue.push_back({choice, &wheel, base.steps + 1, !broken_by(choice).empty()});
      }
    }
  }
  // Metadata only orders them: a pin may be stricter than the symbols are.
  std::ranges::stable_sort(queue, {}, [](const Candidate& each) {
    return std::pair(each.breaks_requirement, each.choice.size());
  });
}

std::string ReleaseSearch::ruled_out(const Candidate& candidate, const Cause& cause) {
  const std::string python =
      (environment_.full_release ? environment_.full_release : environment_.python).text();
  for (const auto& [name, wheel] : candidate.choice) {
    if (const std::string& range = shelf_.metadata_of(*wheel).requires_python;
        environment_.python && installed::is_in_range(python, range) == false) {
      return fmt::format("{} requires Python {}, and this is {}", wheel->label(), range, python);
    }
  }
  const rules::Fault& fault = cause.fault;
  const facts::Installed provider = facts::installed_with(outcome_.facts, fault.provider);
  const facts::Installed user = facts::installed_with(outcome_.facts, fault.object);
  if (!fault.symbols.empty() && provider && provider.name() == candidate.newest->name &&
      candidate.choice.size() == 1 && user != provider &&
      shelf_.surely_lacks(*candidate.newest, fs::name_of(fault.provider), fault.symbols[0].name)) {
    return fmt::format("Its {} lacks {} too", fs::name_of(fault.provider), fault.symbols[0].name);
  }
  return {};
}

fixes::Supposed ReleaseSearch::supposed_of(const Choice& choice) const {
  fixes::ChangePackages change{.home = site_, .is_exact = true};
  std::vector<std::string> paths;
  bool is_from_folders = true;
  for (const auto& [name, wheel] : choice) {
    change.install.push_back(name + "==" + wheel->version);
    paths.push_back(wheel->path);
    is_from_folders = is_from_folders && !wheel->folder.empty();
    add_once(change.find_links, wheel->folder);
    const installed::Distribution* present = environment_.find_distribution({name});
    // What uv has cached under the name of a private package may be a stranger's.
    change.lacks_source = change.lacks_source || (wheel->folder.empty() && present != nullptr &&
                                                  present->origin.kind != installed::Origin::Kind::index);
    change.build = wheel->folder.empty() && contains(wheel->version, "+")
                       ? wheel->version.substr(wheel->version.find('+') + 1)
                       : change.build;
  }
  std::erase(change.find_links, "");
  change.needs_index = !is_from_folders;
  return {change, is_from_folders ? paths : std::vector<std::string>()};
}

std::unique_ptr<Recheck> ReleaseSearch::recheck(const Choice& choice) {
  std::vector<const target::Wheel*> wheels;
  for (const auto& [name, wheel] : choice) {
    wheels.push_back(&shelf_.read(*wheel));
  }
  Subject subject = outcome_.facts.subject;
  target::lay_wheels(subject, wheels, {fs::normalise(site_ + "/../../.."), site_});
  ++rechecks_;
  return std::make_unique<Recheck>(outcome_, causes_, std::move(subject));
}

fixes::Supposed ReleaseSearch::verified(const Choice& choice, const Recheck& result) const {
  fixes::Supposed supposed = supposed_of(choice);
  supposed.leaves =
      result.new_warning() != nullptr ? result.describe(*result.new_warning(), "may still fail") : "";
  return supposed;
}

std::optional<fixes::Supposed> ReleaseSearch::joint_fix_for(const Cause& cause) {
  if (working_.size() < 2) {
    return std::nullopt;
  }
  if (!joint_) {
    Choice all;
    for (const auto& [choice, result] : working_) {
      all.insert(choice.begin(), choice.end());
    }
    joint_.emplace(all, recheck(all));
  }
  const auto& [choice, result] = *joint_;
  return result->obstacle_for(cause) == nullptr ? std::optional(verified(choice, *result)) : std::nullopt;
}

std::vector<fixes::Supposed> ReleaseSearch::find(const Cause& cause) {
  if (site_.empty() || !depends_on_releases(cause.fault) ||
      !fixes::other_environment_of(outcome_.facts, site_).empty()) {
    return {};
  }
  for (const auto& [choice, result] : working_) {
    if (result->obstacle_for(cause) == nullptr) {
      return {verified(choice, *result)};
    }
  }
  std::vector<fixes::Supposed> tried;
  std::vector<Candidate> queue;
  std::set<Choice> seen;
  StringSet followed{cause.key};
  add_candidates({.steps = 0}, packages_in(outcome_.facts, cause), queue);
  while (!queue.empty()) {
    const Candidate next = queue.front();
    queue.erase(queue.begin());
    fixes::Supposed supposed = supposed_of(next.choice);
    if (!seen.insert(next.choice).second || std::get<fixes::ChangePackages>(supposed.change).lacks_source) {
      continue;
    }
    if (rechecks_ == kMaxRechecks) {
      is_spent_ = true;
      break;
    }
    try {
      if (supposed.failure = ruled_out(next, cause); supposed.failure.empty()) {
        std::unique_ptr<Recheck> result = recheck(next.choice);
        const Cause* obstacle = result->obstacle_for(cause);
        if (obstacle == nullptr) {
          tried.push_back(verified(next.choice, *result));
          working_.emplace_back(next.choice, std::move(result));
          break;
        }
        supposed.failure = result->describe(
            *obstacle, obstacle->fault.severity() == Severity::error ? "would then fail" : "may then fail");
        // An import stops at its first error, so the next may be one that a further package has to mend.
        if (next.steps < kMaxSteps && followed.insert(obstacle->key).second) {
          add_candidates(next, packages_in(result->facts(), *obstacle), queue);
        }
      }
    } catch (const Failure& failure) {
      supposed.failure = next.newest->path + ": " + failure.what();
    }
    tried.push_back(std::move(supposed));
  }
  return tried;
}

}  // namespace elfcheck::commands
