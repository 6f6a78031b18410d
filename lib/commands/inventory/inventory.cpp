#include "inventory/inventory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/names.hpp"
#include "fs/path.hpp"
#include "inventory/gpu_rows.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {
namespace {

using simulate::Plan;
using simulate::Run;

/// Which scenarios load which file, and which file the search path alone leads to.
class Usage {
 public:
  Usage(const Facts& facts, const Outcome& outcome) : facts_(facts) {
    for (const rules::Judged& judged : outcome.runs) {
      const Run& run = *judged.run;
      if (!run.process || run.process->is_static() || run.plan.kind == Plan::Kind::import_pair) {
        continue;
      }
      first_ = first_ == nullptr ? &run : first_;
      for (loader::ObjectId id = run.first_own; id < run.process->objects().size(); ++id) {
        if (run.object(id).file != nullptr) {
          loaded_by_.try_emplace(facts.view().real_path(run.path_of(id)), &run.plan);
          asked_for_.insert(run.name_of(id));
        }
      }
    }
  }

  const Plan* loaded_by(const std::string& path) const {
    const auto found = loaded_by_.find(facts_.view().real_path(path));
    return found == loaded_by_.end() ? nullptr : found->second;
  }

  bool is_asked_for(const std::string& soname) const { return asked_for_.contains(soname); }

  bool is_first_on_path(const std::string& soname, const std::string& path) const {
    const std::string found =
        first_ == nullptr ? ""
                          : simulate::chosen_path(first_->process->probe(soname, loader::kProgram, true));
    return !found.empty() && facts_.view().same_file(found, path);
  }

 private:
  const Facts& facts_;
  const Run* first_ = nullptr;
  StringMap<const Plan*> loaded_by_;
  StringSet asked_for_;
};

struct Library {
  std::string path;
  std::string soname;
};

/// Each file once, under its soname where that leads to it.
template <typename Matches>
std::vector<Library> find_libraries(const Facts& facts, Matches matches) {
  std::vector<Library> libraries;
  StringMap<std::size_t> positions;
  for (const auto& [name, paths] : facts.catalog->by_name()) {
    if (!matches(name)) {
      continue;
    }
    for (const std::string& path : paths) {
      if (const elf::Object* object = facts.store().find(facts.view(), path)) {
        const Library library{path, object->dynamic.soname.value_or(name)};
        const auto [position, is_new] = positions.try_emplace(facts.view().real_path(path), libraries.size());
        if (is_new) {
          libraries.push_back(library);
        } else if (Library& known = libraries[position->second];
                   name == library.soname && fs::name_of(known.path) != known.soname) {
          known = library;
        }
      }
    }
  }
  return libraries;
}

Component row_for(const Facts& facts, const std::string& name, const std::string& path) {
  const cuda::KnownRelease known = facts.releases->of(facts.view(), path);
  return {name, known.release.text(), known ? known.source : "", path, facts.owners->label_of(path)};
}

std::string supported_cuda(const Facts& facts, const Release& driver) {
  const recipes::DriverRules& rules = facts.recipes->driver;
  const Release highest = rules.highest_cuda(driver);
  if (!highest) {
    return "the highest CUDA that it supports is unknown";
  }
  const bool is_beyond_table = driver[0] > rules.released_with.rbegin()->second[0];
  return fmt::format("supports CUDA up to {}{}", highest.text(), is_beyond_table ? " at least" : "");
}

void add_drivers(const Facts& facts, const Usage& usage, std::vector<Component>& rows) {
  const bool is_given = !facts.options.driver.empty();
  bool has_driver = is_given;
  if (is_given) {
    rows.push_back({.name = "driver",
                    .version = facts.options.driver,
                    .version_source = "--driver",
                    .wins = true,
                    .remark = supported_cuda(facts, Release(facts.options.driver))});
  }
  for (const Library& library :
       find_libraries(facts, [&](const std::string& name) { return facts.releases->is_driver(name); })) {
    Component row = row_for(facts, "driver", library.path);
    row.wins = !is_given && (usage.loaded_by(library.path) != nullptr ||
                             usage.is_first_on_path(library.soname, library.path));
    const bool is_stub = facts.releases->is_stub_driver(facts.view(), library.path);
    has_driver = has_driver || !is_stub;
    if (is_stub) {
      row = {.name = "driver stub",
             .path = row.path,
             .owner = row.owner,
             .wins = row.wins,
             .remark = "drives no GPU"};
    } else if (const Release release(row.version); cuda::is_real_driver(release)) {
      row.remark = supported_cuda(facts, release);
    } else {
      row.version = row.version_source = "";
    }
    rows.push_back(std::move(row));
  }
  if (!has_driver) {
    rows.insert(rows.begin(), {.name = "driver", .remark = "none on the target; --driver names one"});
  }
}

/// The parts of one release in one folder are one row.
void add_component(const Facts& facts, const Usage& usage, const recipes::ComponentRule& rule,
                   std::vector<Component>& rows) {
  std::vector<Library> libraries = find_libraries(
      facts, [&](const std::string& name) { return facts.recipes->component_of(name) == &rule; });
  std::ranges::stable_partition(
      libraries, [&](const Library& library) { return library_stem(library.soname) == rule.libraries[0]; });
  std::vector<std::pair<Component, std::vector<const Library*>>> copies;
  for (const Library& library : libraries) {
    const Component row = row_for(facts, rule.name, library.path);
    auto copy = std::ranges::find_if(copies, [&](const auto& other) {
      return other.first.version == row.version &&
             facts.view().same_file(fs::parent_of(other.first.path), fs::parent_of(row.path)) &&
             release_in_file_name(other.second[0]->soname)[0] == release_in_file_name(library.soname)[0];
    });
    (copy == copies.end() ? copies.emplace_back(row, std::vector<const Library*>()) : *copy)
        .second.push_back(&library);
  }
  const bool is_in_use = std::ranges::any_of(
      libraries, [&](const Library& library) { return usage.loaded_by(library.path) != nullptr; });
  for (auto& [row, parts] : copies) {
    std::vector<std::string> won;
    bool lost_any = false;
    const Plan* plan = nullptr;
    for (const Library* part : parts) {
      if (const Plan* loader = usage.loaded_by(part->path)) {
        plan = plan == nullptr ? loader : plan;
        won.push_back(part->soname);
      }
    }
    for (const Library* part : parts) {
      lost_any = lost_any || (!has(won, part->soname) && usage.is_asked_for(part->soname));
    }
    if (plan != nullptr) {
      row.wins = true;
      row.remark = plan->python != nullptr ? "loaded by " + plan->name : "loaded";
      row.remark += lost_any ? ", but only " + join(won, ", ") : "";
    } else if (lost_any) {
      row.remark = "another copy is loaded";
    } else {
      row.wins = !is_in_use && usage.is_first_on_path(parts[0]->soname, parts[0]->path);
      row.remark = row.wins ? "first on the search path" : "not loaded";
    }
    rows.push_back(std::move(row));
  }
}

void add_frameworks(const Facts& facts, std::vector<Component>& rows) {
  for (const Python& python : facts.contents->pythons) {
    for (const recipes::Framework& framework : python.frameworks) {
      std::vector<std::string> builds;
      builds.reserve(framework.built_with.size());
      for (const auto& [component, release] : framework.built_with) {
        builds.push_back(component + " " + release.text());
      }
      const installed::Distribution* distribution = framework.distribution;
      rows.push_back(
          {.name = framework.recipe->module,
           .version = distribution != nullptr ? distribution->version : "",
           .version_source = distribution != nullptr ? "dist-info" : "",
           .path = framework.package->paths[0],
           .owner = distribution != nullptr ? distribution->name + " " + distribution->version : "",
           .wins = true,
           .remark = builds.empty() ? "" : "built with " + join(builds, " and ")});
    }
  }
}

}  // namespace

Report inventory(const Facts& gathered) {
  simulate::Plans plans = simulate::plan_scenarios(gathered);
  if (plans.empty()) {
    // Some process is needed to tell where the search path leads.
    plans.push_back({.kind = Plan::Kind::calls, .role = Role::command});
  }
  const Outcome outcome = run_scenarios(gathered, std::move(plans));
  std::vector<std::string> folders;
  // A program's own RPATH may lead to folders that nothing else names.
  for (const rules::Judged& judged : outcome.runs) {
    const Run& run = *judged.run;
    for (const loader::ObjectId id : run.process ? run.live_objects() : std::vector<loader::ObjectId>()) {
      if (gathered.recipes->component_of(run.name_of(id)) != nullptr) {
        folders.emplace_back(fs::parent_of(run.path_of(id)));
      }
    }
  }
  const Facts facts = facts::with_folders(outcome.facts, folders);
  const Usage usage(facts, outcome);
  Report report{.command = "inventory"};
  add_drivers(facts, usage, report.inventory);
  for (const std::string& toolkit : facts.toolkits) {
    const cuda::KnownRelease known = cuda::toolkit_release(facts.view(), toolkit);
    if (!cuda::is_toolkit(facts.view(), toolkit)) {
      continue;
    }
    const bool is_default = facts.view().same_file(cuda::kDefaultToolkit, toolkit);
    report.inventory.push_back({.name = "CUDA toolkit",
                                .version = known.release.text(),
                                .version_source = known ? known.source : "",
                                .path = toolkit,
                                .owner = facts.owners->label_of(toolkit + cuda::kCompiler),
                                .remark = is_default && toolkit != cuda::kDefaultToolkit
                                              ? fmt::format("{} leads here", cuda::kDefaultToolkit)
                                              : ""});
  }
  add_frameworks(facts, report.inventory);
  for (const recipes::ComponentRule& rule : facts.recipes->components) {
    add_component(facts, usage, rule, report.inventory);
  }
  if (!as_far_as_recorded([&] { add_gpu_code(facts, outcome, report); })) {
    report.assumptions.emplace_back("The snapshot cannot tell what GPU code its libraries have.");
  }
  state_extent(outcome, report);
  return report;
}

}  // namespace elfcheck::commands
