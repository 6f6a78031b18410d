// Which package would provide a library that the target lacks.
#include <elf.h>

#include <algorithm>

#include "fixes/fixes.hpp"
#include "fs/path.hpp"
#include "simulate/simulation.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using rules::Fault;

constexpr int kMaxRounds = 12;
constexpr std::size_t kMaxRunsAhead = 16;

Release cuda_wanted(const Facts& facts, const Fault& fault, const recipes::ComponentRule& rule) {
  Release in_soname = release_in_file_name(fs::name_of(fault.library)).first(1);
  if (rule.named_after_cuda && fault.code == Code::library_not_found) {
    return in_soname;
  }
  const auto usual = rule.cuda_by_soname.find(in_soname);
  if (usual != rule.cuda_by_soname.end() && rule.cuda_by_soname.size() > 2) {
    return usual->second;
  }
  if (const elf::Object* file = fault.code == Code::library_not_found ? facts.file(fault.object) : nullptr) {
    for (const elf::Dependency& needed : file->dynamic.dependencies) {
      if (const recipes::ComponentRule* other = facts.recipes->component_of(needed.name);
          other != nullptr && other->named_after_cuda) {
        return release_in_file_name(needed.name).first(1);
      }
    }
  }
  for (const recipes::Framework* framework : fault.run->frameworks) {
    if (framework->cuda()) {
      return framework->cuda().first(1);
    }
  }
  return usual != rule.cuda_by_soname.end() ? usual->second : Release();
}

/// The sonames that the distribution has a package for. Of those that code tries in turn, one is enough.
std::vector<std::string> obtainable(const installed::System& system, const Fault& fault) {
  const rules::LoadProblem& load = *fault.load();
  const std::vector<std::string> candidates =
      load.event != nullptr ? load.event->other_candidates : std::vector<std::string>();
  const auto soname_for = [&](const std::string& name) {
    const std::string soname =
        load.is_sources_own && name.ends_with(".so") ? system.newest_soname(fs::name_of(name)) : name;
    return system.provider_of(soname, true).empty() ||
                   fault.run->facts->recipes->component_of(soname) != nullptr
               ? ""
               : soname;
  };
  std::vector<std::string> sonames{soname_for(fault.library)};
  const bool has_first = !sonames[0].empty();
  for (const std::string& name : load.other_libraries) {
    if (!has(candidates, name) && has_first) {
      sonames.push_back(soname_for(name));
    } else if (has(candidates, name) && sonames[0].empty()) {
      sonames[0] = soname_for(name);
    }
  }
  std::erase(sonames, "");
  return sonames;
}

/// Source stops at the first library that it misses, so it is run again as if that were there.
void look_ahead(const Facts& facts, const installed::System& system, const simulate::Plan& plan,
                std::vector<std::string>& sonames) {
  for (std::size_t round = 0, before = 0; round < kMaxRounds && before < sonames.size(); ++round) {
    before = sonames.size();
    Facts hopeful = facts;
    hopeful.awaited_libraries.insert(hopeful.awaited_libraries.end(), sonames.begin(), sonames.end());
    const simulate::Simulation simulation(hopeful);
    const rules::Judged judged = rules::judge(std::make_shared<simulate::Run>(simulation.run(plan)));
    for (const Fault& fault : causes::fold_missing_libraries(judged.faults)) {
      if (fault.code == Code::library_not_found && fault.severity() == Severity::error &&
          causes::usable_copies(facts, fault.object, fault.library).empty()) {
        std::ranges::for_each(obtainable(system, fault),
                              [&](const std::string& soname) { add_once(sonames, soname); });
      }
    }
  }
}

}  // namespace

std::optional<ChangePackages> component_package(const Facts& facts, const Fault& fault) {
  const std::string_view name = fs::name_of(fault.library);
  const recipes::ComponentRule* rule = facts.recipes->component_of(name);
  const Python* python = fault.run->plan.python;
  const Release cuda = rule != nullptr ? cuda_wanted(facts, fault, *rule) : Release();
  if (python == nullptr || python->environment.site_folders.empty() || !cuda) {
    return std::nullopt;
  }
  const Release major = rule->named_after_cuda ? cuda : release_in_file_name(name).first(1);
  if (const facts::Installed user = facts::installed_with(facts, fault.object);
      user.conda != nullptr && !rule->conda.empty()) {
    return ChangePackages{
        .manager = installed::Manager::conda,
        .home = user.home(),
        .install = {rule->conda + (major ? "=" + major.text() : ""), "cuda-version=" + cuda.text()},
        .channel = "conda-forge"};
  }
  const auto next = rule->wheels.upper_bound(cuda);
  if (next == rule->wheels.begin()) {
    return std::nullopt;
  }
  const std::string& pattern = std::prev(next)->second;
  const std::string wheel = replace_all(pattern, "{cuda}", cuda.text());
  const python::Environment& environment = python->environment;
  if (const installed::Distribution* present = environment.find_distribution({wheel});
      present != nullptr && (!major || Release(present->version)[0] == major[0])) {
    return std::nullopt;
  }
  const auto site = std::ranges::find_if(environment.site_folders, [&](const std::string& folder) {
    return !has(environment.added_folders, folder);
  });
  ChangePackages change{.home = site != environment.site_folders.end() ? *site : environment.site_folders[0],
                        .install = {wheel + (major ? "==" + major.text() + ".*" : "")}};
  // Wheels with the CUDA in their name have a folder each, and the later ones share one.
  const std::string own = replace_all(wheel.substr(0, wheel.rfind("-cu")), "-", "_");
  const std::string folder =
      change.home + "/" +
      (wheel != pattern ? "nvidia/" + own.substr(own.find('_') + 1) : "nvidia/cu" + cuda.text()) + "/lib";
  const loader::Search* search = fault.failed_search();
  if (search != nullptr && std::ranges::none_of(search->attempts, [&](const loader::Attempt& attempt) {
        return fs::normalise(fs::parent_of(attempt.path)) == folder;
      })) {
    change.folders = {folder};
  }
  return change;
}

bool is_in_system_package(const installed::System& system, const Fault& fault) {
  return fault.code == Code::library_not_found && !obtainable(system, fault).empty();
}

std::optional<ChangePackages> system_packages(const Facts& facts, const std::vector<const Fault*>& faults) {
  const installed::System system(facts.view());
  std::vector<std::string> sonames;
  std::vector<const simulate::Run*> runs;
  for (const Fault* fault : faults) {
    std::ranges::for_each(obtainable(system, *fault),
                          [&](const std::string& soname) { add_once(sonames, soname); });
    if (fault->run->plan.python != nullptr && fault->severity() == Severity::error &&
        runs.size() < kMaxRunsAhead) {
      add_once(runs, fault->run);
    }
  }
  try {
    std::ranges::for_each(runs,
                          [&](const simulate::Run* run) { look_ahead(facts, system, run->plan, sonames); });
  } catch (const Failure&) {
    // What is missed now is still worth installing.
    runs.clear();
  }
  if (sonames.empty() || !system.manager()) {
    return std::nullopt;
  }
  const elf::Object* asker = facts.file(faults[0]->object);
  ChangePackages change{.manager = *system.manager()};
  for (const std::string& soname : sonames) {
    add_once(change.install,
             system.provider_of(soname, asker == nullptr || asker->header.elf_class == ELFCLASS64));
  }
  return change;
}

}  // namespace elfcheck::fixes
