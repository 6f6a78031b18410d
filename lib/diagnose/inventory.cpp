// The driver, the toolkits, and each copy of each CUDA library.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/commands.hpp"
#include "diagnose/outcome.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

/// Which scenarios load which file, and which file the search path alone leads to.
class Usage {
 public:
  Usage(const Analysis& analysis, const Outcome& outcome) : analysis_(analysis) {
    for (const Run& run : outcome.runs) {
      if (!run.process || run.process->is_static() || run.plan->kind == Plan::Kind::import_pair) {
        continue;
      }
      first_ = first_ == nullptr ? &run : first_;
      for (loader::ObjectId id = run.first_own; id < run.process->objects().size(); ++id) {
        if (run.object(id).file != nullptr) {
          loaded_by_.try_emplace(analysis.view().real_path(run.path_of(id)), run.plan);
          asked_for_.insert(run.name_of(id));
        }
      }
    }
  }

  const Plan* loaded_by(const std::string& path) const {
    const auto found = loaded_by_.find(analysis_.view().real_path(path));
    return found == loaded_by_.end() ? nullptr : found->second;
  }

  bool is_asked_for(const std::string& soname) const { return asked_for_.contains(soname); }

  bool is_first_on_path(const std::string& soname, const std::string& path) const {
    const std::string found =
        first_ == nullptr ? "" : chosen_path(first_->process->probe(soname, loader::kProgram, true));
    return !found.empty() && analysis_.view().same_file(found, path);
  }

 private:
  const Analysis& analysis_;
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
std::vector<Library> find_libraries(const Analysis& analysis, Matches matches) {
  std::vector<Library> libraries;
  StringMap<std::size_t> positions;
  for (const auto& [name, paths] : analysis.catalog.by_name()) {
    if (!matches(name)) {
      continue;
    }
    for (const std::string& path : paths) {
      if (const elf::Object* object = analysis.store().find(analysis.view(), path)) {
        const Library library{path, object->dynamic.soname.value_or(name)};
        const auto [position, is_new] =
            positions.try_emplace(analysis.view().real_path(path), libraries.size());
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

Component row_for(const Analysis& analysis, const std::string& name, const std::string& path) {
  const stack::KnownRelease known = analysis.releases->of(analysis.view(), path);
  return {name, known.release.text(), known ? known.source : "", path, analysis.owners->label_of(path)};
}

std::string supported_cuda(const Analysis& analysis, const stack::Release& driver) {
  const stack::DriverRules& rules = analysis.recipes.driver;
  const stack::Release highest = rules.highest_cuda(driver);
  if (!highest) {
    return "the highest CUDA that it supports is unknown";
  }
  const bool is_beyond_table = driver[0] > rules.released_with.rbegin()->second[0];
  return fmt::format("supports CUDA up to {}{}", highest.text(), is_beyond_table ? " at least" : "");
}

void add_drivers(const Analysis& analysis, const Usage& usage, std::vector<Component>& rows) {
  const bool is_given = !analysis.options.driver.empty();
  if (is_given) {
    rows.push_back({.name = "driver",
                    .version = analysis.options.driver,
                    .version_source = "--driver",
                    .wins = true,
                    .remark = supported_cuda(analysis, stack::Release(analysis.options.driver))});
  }
  for (const Library& library : find_libraries(
           analysis, [&](const std::string& name) { return analysis.releases->is_driver(name); })) {
    Component row = row_for(analysis, "driver", library.path);
    row.wins = !is_given && (usage.loaded_by(library.path) != nullptr ||
                             usage.is_first_on_path(library.soname, library.path));
    if (analysis.releases->is_stub_driver(analysis.view(), library.path)) {
      row = {.name = "driver stub",
             .path = row.path,
             .owner = row.owner,
             .wins = row.wins,
             .remark = "drives no GPU"};
    } else if (const stack::Release release(row.version); release[0] >= 100) {
      row.remark = supported_cuda(analysis, release);
    } else {
      row.version = row.version_source = "";
    }
    rows.push_back(std::move(row));
  }
  if (std::ranges::count(rows, "driver", &Component::name) == 0) {
    rows.insert(rows.begin(), {.name = "driver", .remark = "none on the target; --driver names one"});
  }
}

/// The parts of one release in one folder are one row.
void add_component(const Analysis& analysis, const Usage& usage, const stack::ComponentRule& rule,
                   std::vector<Component>& rows) {
  std::vector<Library> libraries = find_libraries(
      analysis, [&](const std::string& name) { return analysis.recipes.component_of(name) == &rule; });
  std::ranges::stable_partition(libraries, [&](const Library& library) {
    return stack::library_stem(library.soname) == rule.libraries[0];
  });
  std::vector<std::pair<Component, std::vector<const Library*>>> copies;
  for (const Library& library : libraries) {
    const Component row = row_for(analysis, rule.name, library.path);
    auto copy = std::ranges::find_if(copies, [&](const auto& other) {
      return other.first.version == row.version &&
             analysis.view().same_file(fs::parent_of(other.first.path), fs::parent_of(row.path)) &&
             stack::release_in_file_name(other.second[0]->soname)[0] ==
                 stack::release_in_file_name(library.soname)[0];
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

void add_frameworks(const Analysis& analysis, std::vector<Component>& rows) {
  for (const Python& python : analysis.pythons) {
    for (const stack::Framework& framework : python.frameworks) {
      std::vector<std::string> builds;
      builds.reserve(framework.built_with.size());
      for (const auto& [component, release] : framework.built_with) {
        builds.push_back(component + " " + release.text());
      }
      const stack::Distribution* distribution = framework.distribution;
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

Report inventory(const Subject& subject, const Options& options, const Control& control) {
  Analysis analysis(subject, options, control);
  if (analysis.plans.empty()) {
    // Some process is needed to tell where the search path leads.
    analysis.plans.push_back({.kind = Plan::Kind::calls, .role = Plan::Role::command});
  }
  const Outcome outcome(analysis);
  // A program's own RPATH may lead to folders that nothing else names.
  for (const Run& run : outcome.runs) {
    for (const loader::ObjectId id : run.process ? run.live_objects() : std::vector<loader::ObjectId>()) {
      if (analysis.recipes.component_of(run.name_of(id)) != nullptr) {
        analysis.catalog.add_folder(analysis.view(), std::string(fs::parent_of(run.path_of(id))));
      }
    }
  }
  const Usage usage(analysis, outcome);
  Report report{.command = "inventory", .assumptions = report_of(analysis, outcome).assumptions};
  add_drivers(analysis, usage, report.inventory);
  for (const std::string& toolkit : analysis.toolkits) {
    const stack::KnownRelease known = stack::toolkit_release(analysis.view(), toolkit);
    const bool is_default = analysis.view().same_file("/usr/local/cuda", toolkit);
    report.inventory.push_back(
        {.name = "CUDA toolkit",
         .version = known.release.text(),
         .version_source = known ? known.source : "",
         .path = toolkit,
         .owner = analysis.owners->label_of(toolkit + "/bin/nvcc"),
         .remark = is_default && toolkit != "/usr/local/cuda" ? "/usr/local/cuda leads here" : ""});
  }
  add_frameworks(analysis, report.inventory);
  for (const stack::ComponentRule& rule : analysis.recipes.components) {
    add_component(analysis, usage, rule, report.inventory);
  }
  return report;
}

}  // namespace elfcheck::diagnose
