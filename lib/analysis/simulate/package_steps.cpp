// The default check of one package: its import, and then the modules that the import leaves for later.
#include <algorithm>
#include <span>

#include "fs/path.hpp"
#include "python/evaluate/budget.hpp"
#include "simulate/python_imports.hpp"
#include "simulate/python_steps.hpp"
#include "simulate/sources.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

using python::Extension;
using python::ImportResult;
using python::Package;

constexpr std::size_t kMaxSubmodules = 200;
constexpr std::size_t kMaxJudgedModules = 32;
// Smaller groups keep more cores busy, but each follows the same frameworks again.
constexpr std::size_t kPackagesInASurvey = 48;

bool is_public(std::string_view module) {
  return std::ranges::none_of(split(module, "."), [](std::string_view name) {
    return name.starts_with('_') || name.starts_with("test") || name == "setup" || name == "conftest";
  });
}

/// With the libraries that a package built on a framework opens to register its operators.
std::vector<const Extension*> modules_of(const Run& run, const Package& package) {
  std::vector<const Extension*> modules;
  for (const Extension& extension : package.extensions) {
    if (extension.importable || is_built_on_framework(run, extension.path)) {
      modules.push_back(&extension);
    }
  }
  return modules;
}

/// A package whose import brings none of its public submodules is used by importing one of them.
std::vector<std::string> entry_modules(Run& run, const Package& package, python::Evaluation& evaluation) {
  std::vector<std::string> names;
  for (const std::string& name : run.plan.python->modules->names_in(package.paths)) {
    if (is_public(name) && evaluation.has_imported(package.name + "." + name)) {
      return {};
    }
    const bool is_plain_library = std::ranges::any_of(package.extensions, [&](const Extension& each) {
      return !each.importable && each.module == package.name + "." + name;
    });
    if (is_public(name) && !is_plain_library) {
      names.push_back(package.name + "." + name);
    }
  }
  if (names.size() > kMaxSubmodules) {
    run.give_up({gaps::Reason::module_limit, package.paths[0]});
    names.resize(kMaxSubmodules);
  }
  return names;
}

class PackageCheck {
 public:
  PackageCheck(Run& run, const Package& package) : run_(run), package_(package), imports_(run) {}

  /// Says whether there was anything to check.
  bool carry_out(const std::vector<const Extension*>& modules) {
    const std::size_t events = run_.events.size();
    if (package_.name.starts_with('_')) {
      // It is there for another package, whose own check says whether that can do without it.
      const ImportResult result = imports_.evaluation().import(package_.name);
      imports_.record(result, {When::Moment::import, package_.name}, Reach::conditional);
      run_.stopped = result.fails;
    } else if (run_.plan.is_top_package) {
      import_top_modules();
    } else if (!is_framework()) {
      imports_.import(package_.name);
    }
    imports_.leave_out_link_errors();
    if (!run_.stopped && !is_part_of_framework()) {
      import_entry_modules();
    }
    if (!run_.stopped) {
      import_others(modules);
    }
    imports_.record_fallbacks();
    return run_.plan.is_top_package || !modules.empty() || run_.events.size() > events ||
           imports_.host().has_opened_libraries();
  }

 private:
  bool is_framework() const { return run_.plan.python->framework_named(package_.name) != nullptr; }

  /// As cupy_backends. What its framework leaves unimported is as optional as the framework's own modules.
  bool is_part_of_framework() const {
    const Python& python = *run_.plan.python;
    return is_framework() || std::ranges::any_of(python.frameworks, [&](const recipes::Framework& framework) {
             return python.modules->are_of_one_distribution(package_.name, framework.recipe->module);
           });
  }

  void import_top_modules() {
    for (const std::string& module : run_.plan.python->top_modules.at(package_.name)) {
      if (!run_.stopped) {
        imports_.import(module);
      }
    }
  }

  void import_entry_modules() {
    python::Evaluation& evaluation = imports_.evaluation();
    std::vector<std::string> modules = entry_modules(run_, package_, evaluation);
    const bool is_bare = !run_.has_loaded_file_of(package_);
    const auto file_of = [&](const std::string& module) {
      const auto found = std::ranges::find_if(package_.extensions, [&](const Extension& each) {
        return each.importable && each.module == module;
      });
      return found == package_.extensions.end() ? "" : found->path;
    };
    // An extension module that the source has tried already is no way in.
    std::ranges::stable_partition(modules,
                                  [&](const std::string& module) { return file_of(module).empty(); });
    std::vector<std::pair<std::string, ImportResult>> results;
    for (const std::string& module : modules) {
      if (!imports_.has_tried(file_of(module))) {
        results.emplace_back(module, evaluation.import_if_there(module));
      }
    }
    const auto failing = static_cast<std::size_t>(
        std::ranges::count_if(results, [](const auto& each) { return each.second.fails; }));
    const auto is_essential = [&](const std::pair<std::string, ImportResult>& entry) {
      return entry.second.fails && is_bare &&
             (entry.first == package_.name + "." + package_.name ||
              (failing > 1 && failing * 2 > results.size()) ||
              (package_.holds(
                   imports_.main_cause(entry.second.exceptions.back().causes).event.step.names[0]) &&
               !run_.has_loaded_file_of(package_)));
    };
    std::ranges::stable_partition(results, is_essential);
    for (const auto& entry : results) {
      imports_.record(entry.second, {When::Moment::import, entry.first},
                      is_essential(entry) ? Reach::certain : Reach::conditional);
    }
  }

  void import_others(const std::vector<const Extension*>& modules) {
    std::vector<const Extension*> failing;
    for (const Extension* extension : modules) {
      // One may rely on a library that a later one brings, so failures get a second turn.
      if (!imports_.has_tried(extension->path) && !run_.attempt({{extension->path}}).result.succeeded) {
        failing.push_back(extension);
      }
    }
    if (failing.size() > kMaxJudgedModules && !is_part_of_framework()) {
      run_.give_up({gaps::Reason::module_limit, package_.paths[0]});
    }
    for (std::size_t i = 0; i < failing.size(); ++i) {
      const Extension& extension = *failing[i];
      const bool is_mentioned =
          is_part_of_framework() || (i < kMaxJudgedModules && import_users_of(extension));
      if (!imports_.has_tried(extension.path)) {
        Event event =
            attempt_with_preloads(run_, import_step(extension.path, extension.module, Reach::optional));
        if (lacks_only_symbols(event.result) && is_built_on_framework(run_, extension.path) &&
            std::ranges::count(extension.module, '.') <= 1) {
          event.step.reach = Reach::certain;
        } else if (extension.importable && is_public(extension.module) && !is_mentioned) {
          event.step.reach = Reach::conditional;
        }
        if (!imports_.follows_from_failed_load(event)) {
          run_.record(std::move(event));
        }
      }
    }
  }

  /// The modules beside it that name it show whether anything needs it. Says whether there are any.
  bool import_users_of(const Extension& extension) {
    const std::size_t dot = extension.module.rfind('.');
    if (dot == std::string::npos) {
      return false;
    }
    const std::string parent = extension.module.substr(0, dot);
    const std::vector<std::string> users = run_.plan.python->modules->files_that_mention(
        std::string(fs::parent_of(extension.path)), extension.module.substr(dot + 1));
    for (const std::string& path : users) {
      const std::string_view name = fs::name_of(path);
      const std::string module =
          name == "__init__.py" ? parent : parent + "." + std::string(name.substr(0, name.find('.')));
      imports_.record(imports_.evaluation().import_if_there(module), {When::Moment::import, module},
                      is_public(module) ? Reach::conditional : Reach::optional);
    }
    return !users.empty();
  }

  Run& run_;
  const Package& package_;
  Imports imports_;
};

struct SurveyResult {
  /// The folders and files of the packages whose source opened a library or met a failure.
  StringSet askers;
  /// The budget ran out in them.
  std::vector<const Package*> unfinished;
};

/// Imports the packages in one process, so that what several of them import is followed once.
SurveyResult survey(const Run& started, std::span<const Package* const> packages) {
  SurveyResult result;
  for (auto next = packages.begin(); next != packages.end();) {
    Run run = started;
    Imports imports(run);
    python::Evaluation& evaluation = imports.evaluation();
    // A new process takes over while there are still steps left for the largest package.
    for (; next != packages.end() && evaluation.steps() < python::Budget::kMaxSteps / 4; ++next) {
      const Package& package = **next;
      run.plan.modules = {package.name};
      for (const python::Uncaught& exception : evaluation.import(package.name).exceptions) {
        result.askers.insert(imports.main_cause(exception.causes).asker);
      }
      for (const std::string& module : entry_modules(run, package, evaluation)) {
        evaluation.import_if_there(module);
      }
      if (evaluation.steps() > python::Budget::kMaxSteps) {
        result.unfinished.push_back(&package);
      }
    }
    result.askers.insert(imports.host().openers().begin(), imports.host().openers().end());
    for (const FailedLoad& failed : imports.host().failed_loads()) {
      if (failed.kind != FailedLoad::Kind::link) {
        result.askers.insert(failed.asker);
      }
    }
  }
  return result;
}

}  // namespace

void import_all_modules(Run& run, const Package& package) {
  for (const Extension* extension : modules_of(run, package)) {
    run.attempt({.names = {extension->path}, .reach = Reach::optional});
  }
}

std::set<const Package*> packages_with_source_at_issue(const Run& started) {
  const Python& python = *started.plan.python;
  std::vector<const Package*> packages = python.packages_to_check;
  std::erase_if(packages, [&](const Package* package) {
    return python.top_modules.contains(package->name) || python.framework_named(package->name) != nullptr;
  });
  // The groups do not depend on the number of threads, so neither does the result.
  std::vector<SurveyResult> results((packages.size() + kPackagesInASurvey - 1) / kPackagesInASurvey);
  started.facts->control.for_each(results.size(), [&](std::size_t i) {
    const std::span rest = std::span(packages).subspan(i * kPackagesInASurvey);
    results[i] = survey(started, rest.first(std::min(rest.size(), kPackagesInASurvey)));
  });
  std::set<const Package*> found;
  StringSet askers;
  for (SurveyResult& result : results) {
    found.insert(result.unfinished.begin(), result.unfinished.end());
    askers.merge(result.askers);
  }
  for (const Package* package : python.packages_to_check) {
    const auto asks = [&](const std::string& asker) {
      return package->holds(asker) || has(package->paths, asker);
    };
    if (python.framework_named(package->name) == nullptr && std::ranges::any_of(askers, asks)) {
      found.insert(package);
    }
  }
  return found;
}

void check_package(Run& run) {
  if (run.plan.kind != Plan::Kind::package) {
    return;
  }
  const Package& package = *run.plan.python->packages.find(run.plan.modules[0]);
  run.begin_own();
  const std::vector<const Extension*> modules = modules_of(run, package);
  Run trial = run;
  const bool all_load = std::ranges::all_of(modules, [&](const Extension* extension) {
    return trial.execute(import_step(extension->path, extension->module, Reach::certain));
  });
  if (all_load && !run.plan.is_top_package && !run.plan.has_source_at_issue.value_or(true)) {
    run = std::move(trial);
    run.is_idle = modules.empty();
    return;
  }
  run.attempted = std::move(trial.attempted);
  run.is_idle = !PackageCheck(run, package).carry_out(modules);
}

}  // namespace elfcheck::simulate
