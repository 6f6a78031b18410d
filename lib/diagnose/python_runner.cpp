#include "diagnose/python_runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/recipe_runner.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::ObjectId;
using loader::Problem;
using stack::Certainty;
using stack::Extension;

// Enough for the longest chain of CUDA libraries that a package could preload.
constexpr int kMaxAssumedPreloads = 16;

const elf::Object* any_extension(const World& world, const Python& python) {
  for (const stack::Package& package : python.packages.importable) {
    for (const Extension& extension : package.extensions) {
      if (const elf::Object* object = world.system->store().find(world.view(), extension.path)) {
        return object;
      }
    }
  }
  return nullptr;
}

bool is_python(const loader::Process& process) {
  return std::ranges::any_of(process.objects(), [](const loader::LoadedObject& object) {
    return object.file != nullptr && object.file->symbols().table.definition_of("Py_Initialize") != nullptr;
  });
}

bool links_against(const Analysis& analysis, const Extension& extension, const stack::Framework& framework) {
  const elf::Object* object = analysis.store().find(analysis.view(), extension.path);
  return object != nullptr &&
         std::ranges::any_of(object->dynamic.dependencies, [&](const elf::Dependency& needed) {
           return any_glob_matches(framework.recipe->provides, needed.name);
         });
}

/// A library that a package built against a framework opens by itself to register its operators.
bool is_framework_plug_in(const Analysis& analysis, const Python& python, const stack::Package& package,
                          const Extension& extension) {
  return std::ranges::any_of(python.frameworks, [&](const stack::Framework& framework) {
    return framework.package != &package && links_against(analysis, extension, framework);
  });
}

std::vector<const Extension*> modules_of(const Analysis& analysis, const Python& python,
                                         const stack::Package& package) {
  std::vector<const Extension*> modules;
  for (const Extension& extension : package.extensions) {
    if (extension.importable || is_framework_plug_in(analysis, python, package, extension)) {
      modules.push_back(&extension);
    }
  }
  return modules;
}

Severity severity_of(Certainty certainty) {
  return certainty == Certainty::certain       ? Severity::error
         : certainty == Certainty::conditional ? Severity::warning
                                               : Severity::note;
}

std::string top_level_of(const std::string& module) { return module.substr(0, module.find('.')); }

std::vector<std::string> framework_names(const Python& python) {
  std::vector<std::string> names;
  names.reserve(python.frameworks.size());
  for (const stack::Framework& framework : python.frameworks) {
    names.push_back(framework.recipe->module);
  }
  return names;
}

class Importer {
 public:
  Importer(const Analysis& analysis, Run& run, const std::string& module, bool whole_frameworks)
      : analysis_(analysis),
        run_(run),
        python_(*run.plan->python),
        module_(module),
        opaque_(whole_frameworks ? std::vector<std::string>() : framework_names(python_)),
        trace_(python_.scanner->trace(module, opaque_)) {}

  void import_reached() {
    for (const stack::ReachedModule& reached : trace_.reached) {
      const Severity severity = severity_of(reached.certainty);
      if (const stack::Framework* framework = python_.framework_named(reached.module)) {
        require(import_framework(analysis_, run_, *framework, severity), severity);
      } else if (!reached.path.empty()) {
        import_extension({reached.module, reached.path}, severity, module_);
      }
      if (run_.stopped) {
        return;
      }
    }
  }

  bool reaches_any(const stack::Package& package) const {
    return std::ranges::any_of(package.extensions,
                               [&](const Extension& extension) { return reaches(trace_, extension); });
  }

  /// The modules that the import was not seen to load.
  void import_others(const stack::Package& package) {
    const std::vector<const Extension*> modules = modules_of(analysis_, python_, package);
    std::vector<const Extension*> failing;
    for (const Extension* extension : modules) {
      // One may rely on a library that a later one brings, so failures get a second turn.
      if (!reaches(trace_, *extension) && !run_.process->dlopen({.name = extension->path}).succeeded) {
        failing.push_back(extension);
      }
    }
    const bool all_fail =
        failing.size() == modules.size() && python_.framework_named(package.name) == nullptr;
    for (const Extension* extension : failing) {
      const std::string parent = extension->module.substr(0, extension->module.rfind('.'));
      Severity severity = Severity::note;
      if (all_fail && !contains(parent, ".")) {
        // A package's only native code, which it loads in a way that the source does not show.
        severity = Severity::error;
      } else if (python_.framework_named(package.name) == nullptr &&
                 (trace_.incomplete || reaches_surely(python_.scanner->trace(parent, opaque_), *extension))) {
        severity = Severity::warning;
      }
      import_extension(*extension, severity, severity == Severity::error ? package.name : extension->module);
    }
  }

 private:
  static bool reaches(const stack::ImportTrace& trace, const Extension& extension) {
    return std::ranges::count(trace.reached, extension.module, &stack::ReachedModule::module) >
           (contains(extension.module, ".") ? 0 : 1);
  }

  static bool reaches_surely(const stack::ImportTrace& trace, const Extension& extension) {
    return std::ranges::any_of(trace.reached, [&](const stack::ReachedModule& reached) {
      return reached.module == extension.module && reached.certainty == Certainty::certain;
    });
  }

  void require(bool succeeded, Severity severity) {
    run_.stopped = run_.stopped || (!succeeded && severity == Severity::error);
  }

  bool opens_libraries(const std::string& path) const {
    return std::ranges::any_of(trace_.opening_packages, [&](const std::string& name) {
      const stack::Package* package = python_.packages.find(name);
      return package != nullptr && fs::is_within(path, package->paths[0]);
    });
  }

  /// A copy of a missing library that the Python code on the way here may well have opened.
  std::string likely_preload(const Extension& extension, const loader::Step& step) const {
    for (const Problem& problem : step.problems) {
      if (problem.kind == Problem::Kind::library_not_found) {
        for (const std::string& path : python_.packages.libraries) {
          if (fs::name_of(path) == problem.library &&
              (trace_.incomplete || opens_libraries(extension.path) || opens_libraries(path))) {
            return path;
          }
        }
      }
    }
    return {};
  }

  loader::Step open_with_preloads(const Extension& extension) {
    std::vector<std::string> pending{extension.path};
    loader::Step step = run_.process->dlopen({.name = extension.path});
    loader::Step last = step;
    for (int round = 0; round < kMaxAssumedPreloads && !step.succeeded; ++round) {
      if (last.succeeded) {
        add_once(run_.assumptions, fmt::format("The Python code of {} is assumed to open {} itself.",
                                               top_level_of(extension.module), pending.back()));
        pending.pop_back();
      } else if (std::string preload = likely_preload(extension, last);
                 !preload.empty() && !has(pending, preload)) {
        pending.push_back(std::move(preload));
      } else {
        break;
      }
      last = run_.process->dlopen({.name = pending.back(), .global = pending.size() > 1});
      step = pending.size() == 1 ? last : step;
    }
    return step;
  }

  void import_extension(const Extension& extension, Severity severity, const std::string& imported) {
    bool is_for_framework = false;
    for (const stack::Framework& framework : python_.frameworks) {
      if (links_against(analysis_, extension, framework)) {
        is_for_framework = is_for_framework || framework.recipe->module != top_level_of(extension.module);
        if (!import_framework(analysis_, run_, framework, severity)) {
          require(false, severity);
          return;
        }
      }
    }
    loader::Step step = open_with_preloads(extension);
    const bool lacks_only_symbols = std::ranges::all_of(step.problems, [](const Problem& problem) {
      return !problem.fatal || (problem.kind == Problem::Kind::undefined_symbol && problem.version.empty());
    });
    if (lacks_only_symbols && is_for_framework && (severity != Severity::note || is_top_level(extension))) {
      // It was built for another release of the framework, and is useless even where the failure is hidden.
      severity = Severity::error;
    } else if (lacks_only_symbols && opens_libraries(extension.path)) {
      severity = std::min(severity, Severity::warning);
    }
    require(step.succeeded, severity);
    run_.record(extension.path, std::move(step),
                {.severity = severity,
                 .when = "at import " + imported,
                 .optional_module = severity == Severity::note,
                 .is_import = true});
  }

  static bool is_top_level(const Extension& extension) {
    return std::ranges::count(extension.module, '.') <= 1;
  }

  const Analysis& analysis_;
  Run& run_;
  const Python& python_;
  std::string module_;
  std::vector<std::string> opaque_;
  const stack::ImportTrace& trace_;
};

}  // namespace

void start_python(const Analysis& analysis, const World& world, Run& run) {
  const Python& python = *run.plan->python;
  const std::string& interpreter = python.environment.interpreter;
  loader::Settings settings = analysis.settings_for(world);
  const elf::Object* file =
      interpreter.empty() ? nullptr : world.system->store().find(world.view(), interpreter);
  if (file != nullptr && file->interpreter) {
    run.start(loader::Process::exec(*world.system, interpreter, settings));
    if (run.stopped || is_python(*run.process)) {
      return;
    }
  }
  settings.assumed_symbols = {"Py*", "_Py*"};
  if (run.process) {
    run.process = loader::Process::exec(*world.system, interpreter, settings);
    run.assumptions.push_back(interpreter +
                              " does not export Python's symbols, so they are assumed to be there.");
    return;
  }
  settings.assumed_libraries.emplace_back("libpython*");
  run.start(loader::Process::exec_neutral(*world.system, any_extension(world, python), settings));
  // Extensions get away with not naming the libraries that every interpreter has.
  for (const char* library : {"libm.so.6", "libdl.so.2", "libpthread.so.0", "libutil.so.1"}) {
    if (const loader::Search found = run.process->probe(library, loader::kProgram);
        !found.attempts.empty() && found.attempts.back().outcome == loader::Attempt::Outcome::chosen) {
      run.process->dlopen({.name = library, .global = true});
    }
  }
  run.assumptions.push_back(fmt::format(
      "{} has no interpreter that can be read, so one is assumed that has no RPATH and defines every Py* "
      "symbol.{}",
      python.environment.path,
      analysis.subject.place == Subject::Place::host ? " System libraries are taken from this host." : ""));
}

void import_module(const Analysis& analysis, Run& run, const std::string& module, bool whole_frameworks) {
  const Python& python = *run.plan->python;
  Importer importer(analysis, run, module, whole_frameworks);
  importer.import_reached();
  const stack::Package* package = python.packages.find(module);
  if (!run.stopped && package != nullptr && python.framework_named(module) == nullptr &&
      !importer.reaches_any(*package)) {
    for (const stack::Framework* framework : frameworks_beneath(analysis, python, *package)) {
      run.stopped = run.stopped || !import_framework(analysis, run, *framework, Severity::error);
    }
    if (!run.stopped) {
      importer.import_others(*package);
    }
  }
}

void import_standard_library(Run& run) {
  run.first_own = static_cast<loader::ObjectId>(run.process->objects().size());
  const stack::Environment& environment = run.plan->python->environment;
  for (const std::string& path :
       run.process->system().view().glob(environment.standard_folders.back(), "*.so")) {
    if (const std::string name(stack::extension_module_name(fs::name_of(path), environment.python));
        !name.empty()) {
      run.record(path, run.process->dlopen({.name = path}),
                 {.severity = Severity::note, .when = "at import " + name, .optional_module = true});
    }
  }
}

std::vector<const stack::Framework*> frameworks_beneath(const Analysis& analysis, const Python& python,
                                                        const stack::Package& package) {
  std::vector<const stack::Framework*> frameworks;
  for (const stack::Framework& framework : python.frameworks) {
    if (framework.package == &package ||
        std::ranges::any_of(package.extensions, [&](const Extension& extension) {
          return links_against(analysis, extension, framework);
        })) {
      frameworks.push_back(&framework);
    }
  }
  return frameworks;
}

void import_whole_package(const Analysis& analysis, Run& run, const stack::Package& package) {
  // Most packages load, and then there is no need to read their source.
  Run trial = run;
  const std::vector<const Extension*> modules = modules_of(analysis, *run.plan->python, package);
  if (std::ranges::all_of(modules, [&](const Extension* extension) {
        loader::Step step = trial.process->dlopen({.name = extension->path});
        const bool succeeded = step.succeeded;
        trial.record(extension->path, std::move(step), {.when = "at import " + extension->module});
        return succeeded;
      })) {
    run = std::move(trial);
    return;
  }
  run.attempted = std::move(trial.attempted);
  Importer importer(analysis, run, package.name, false);
  importer.import_reached();
  if (!run.stopped) {
    importer.import_others(package);
  }
}

}  // namespace elfcheck::diagnose
