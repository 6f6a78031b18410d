#include "simulate/hosts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "simulate/host_candidates.hpp"
#include "simulate/host_search.hpp"
#include "simulate/manifests.hpp"
#include "simulate/sources.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

std::vector<std::string> near(const fs::View& view, const std::string& file,
                              const std::vector<std::string>& globs) {
  std::vector<std::string> paths;
  StringSet seen;
  as_far_as_recorded([&] {
    for (const std::string& glob : globs) {
      const std::size_t slash =
          glob.find('*') == std::string::npos ? glob.rfind('/') : glob.rfind('/', glob.find('*'));
      const std::string folder = fs::join_path(fs::parent_of(file), glob.substr(0, slash + 1));
      for (const std::string& path :
           glob == "." ? std::vector{folder} : view.glob(folder, glob.substr(slash + 1))) {
        if (std::string tidy = view.tidy(path); seen.insert(tidy).second) {
          paths.push_back(std::move(tidy));
        }
      }
    }
  });
  return paths;
}

bool defines_any(const elf::Object& file, const std::vector<std::string>& globs) {
  const elf::SymbolTable& table = file.symbols().table;
  for (std::uint32_t i = 0; i < table.symbols.size() && !globs.empty(); ++i) {
    if (table.symbols[i].is_defined() && any_glob_matches(globs, table.name_of(i))) {
      return true;
    }
  }
  return false;
}

const recipes::Host* launcher_of(const Facts& facts, const std::string& program) {
  const auto found = std::ranges::find_if(facts.recipes->hosts, [&](const recipes::Host& host) {
    return host.plug_ins.empty() && !near(facts.view(), program, host.beside).empty();
  });
  return found == facts.recipes->hosts.end() ? nullptr : &*found;
}

void load_hosts_libraries(Run& run, const recipes::Host& host) {
  std::vector<std::string> names = near(run.view(), run.plan.path, host.loads_first);
  std::erase_if(names, [&](const std::string& path) { return run.view().same_file(path, run.plan.path); });
  std::ranges::copy(host.libraries, std::back_inserter(names));
  for (const std::string& name : names) {
    run.attempt({.names = {name}, .lazy = true, .global = true});
  }
  run.assumptions.push_back(
      fmt::format("A plug-in for {0} was checked as {0} loads it, with what that supplies.", host.name));
}

}  // namespace

const recipes::Host* host_of(const Facts& facts, const std::string& library) {
  const elf::Object* file = facts.file(library);
  const std::vector<recipes::Host>& hosts = facts.recipes->hosts;
  auto found = std::ranges::find_if(hosts, [&](const recipes::Host& host) {
    return any_glob_matches(host.plug_ins, library) &&
           (host.beside.empty() || !near(facts.view(), library, host.beside).empty());
  });
  // A library that also serves a host, as many do the JVM, has to load without it.
  if (found == hosts.end() && file != nullptr && is_module(*file)) {
    found = std::ranges::find_if(
        hosts, [&](const recipes::Host& host) { return defines_any(*file, host.defining); });
  }
  return found == hosts.end() ? nullptr : &*found;
}

void apply_host(const Run& run, loader::Settings& settings) {
  const Facts& facts = *run.facts;
  const bool is_program = run.plan.kind == Plan::Kind::program;
  const recipes::Host* host = is_program                             ? launcher_of(facts, run.plan.path)
                              : run.plan.kind == Plan::Kind::library ? host_of(facts, run.plan.path)
                                                                     : nullptr;
  if (host == nullptr) {
    return;
  }
  std::vector<std::string> folders = near(facts.view(), run.plan.path, host->library_path);
  if (!settings.library_path.empty()) {
    folders.push_back(settings.library_path);
  }
  settings.library_path = join(folders, ":");
  std::ranges::copy(host->symbols, std::back_inserter(settings.assumed_symbols));
  // Where the plug-in lies within its host, the host's own files must be there.
  if (near(facts.view(), run.plan.path, host->loads_first).empty()) {
    std::ranges::copy(host->libraries, std::back_inserter(settings.assumed_libraries));
  }
}

std::vector<std::pair<const recipes::Host*, std::string>> plug_ins_opened_by(const Run& run,
                                                                             loader::ObjectId id) {
  const Facts& facts = *run.facts;
  const recipes::Host* launcher = id == loader::kProgram ? launcher_of(facts, run.path_of(id)) : nullptr;
  std::vector<std::pair<const recipes::Host*, std::string>> opened;
  for (const recipes::Host& host : facts.recipes->hosts) {
    if (&host == launcher || (!host.sonames.empty() && any_glob_matches(host.sonames, run.name_of(id)))) {
      for (const std::string& path : near(facts.view(), run.path_of(id), host.opens)) {
        opened.emplace_back(&host, path);
      }
      for (const std::string& name : libraries_in_manifests(run, host)) {
        opened.emplace_back(&host, name);
      }
    }
  }
  return opened;
}

void open_planned_library(Run& run) {
  if (run.plan.kind != Plan::Kind::library) {
    return;
  }
  const recipes::Host* host = host_of(*run.facts, run.plan.path);
  if (host != nullptr && run.plan.company.host.empty()) {
    load_hosts_libraries(run, *host);
  }
  run.begin_own();
  Step step{.names = {run.plan.request},
            .when = {When::Moment::opening, std::string(fs::name_of(run.plan.request))}};
  const Run alone = run;
  Event event = run.attempt(step);
  std::optional<gaps::Gap> gap;
  // A library that is made to be linked has no host, and a known host is in the process already.
  if (run.plan.role != Role::system_library && run.plan.company.host.empty()) {
    FoundHost found;
    const bool was_searched = as_far_as_recorded([&] { found = find_host(alone, step, event.result); });
    // What an old snapshot lacks must not make a finding: its writer took every plug-in to have a host.
    if (!was_searched && run.plan.role == Role::plug_in) {
      event.step.reach = Reach::optional;
    }
    if (found.run) {
      run = *std::move(found.run);
      return;
    }
    gap = std::move(found.gap);
  }
  if (host != nullptr && host->lazy && !event.result.succeeded) {
    run = alone;
    step.lazy = true;
    event = run.attempt(step);
  }
  if (gap) {
    run.give_up(*std::move(gap));
  }
  run.record(std::move(event));
}

}  // namespace elfcheck::simulate
