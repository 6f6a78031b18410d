#include "simulate/python_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "simulate/python_imports.hpp"
#include "simulate/sources.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

using python::Extension;

const elf::Object* any_extension(const Facts& facts, const Python& python) {
  for (const python::Package& package : python.packages.importable) {
    for (const Extension& extension : package.extensions) {
      if (const elf::Object* object = facts.file(extension.path)) {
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

/// The frameworks that the package is, or whose libraries its extensions are linked against.
Frameworks frameworks_beneath(const Facts& facts, const Python& python, const python::Package& package) {
  Frameworks frameworks;
  for (const recipes::Framework& framework : python.frameworks) {
    if (framework.package == &package ||
        std::ranges::any_of(package.extensions, [&](const Extension& extension) {
          return links_against(facts.file(extension.path), framework);
        })) {
      frameworks.push_back(&framework);
    }
  }
  return frameworks;
}

/// Few programs use them all, and slim systems leave out what some need, so a failure is a note.
void import_standard_library(Run& run) {
  run.begin_own();
  const python::Environment& environment = run.plan.python->environment;
  for (const std::string& path : run.view().glob(environment.standard_folders.back(), "*.so")) {
    if (const std::string name(python::extension_module_name(fs::name_of(path), environment.python));
        !name.empty()) {
      run.execute(import_step(path, name, Reach::optional));
    }
  }
}

/// A fix may have put them in another order.
const std::vector<std::string>& imports_in_order(const Facts& facts, const Plan& plan) {
  return facts.imports.empty() ? plan.modules : facts.imports;
}

void run_entry(Run& run, Imports& imports) {
  const Plan& plan = run.plan;
  const bool is_script = plan.modules.empty();
  python::Evaluation& evaluation = imports.evaluation();
  imports.require(is_script ? evaluation.run_script(plan.path) : evaluation.run_main_module(plan.modules[0]),
                  {When::Moment::running, is_script ? std::string(fs::name_of(plan.path)) : plan.modules[0]});
}

void import_requested(Run& run, Imports& imports, const std::string& module) {
  const python::ImportResult result = imports.evaluation().import(module);
  if (result.fails) {
    const Event& cause = imports.main_cause(result.exceptions.back().causes).event;
    if (cause.missing_module && cause.missing_module->file.empty()) {
      throw Failure("--import " + module + ": no such module in " + run.plan.python->environment.path);
    }
  }
  imports.require(result, {When::Moment::import, module});
}

/// Either package may be one that is used through its submodules.
void import_one_of_pair(Run& run, Imports& imports, const std::string& module) {
  const recipes::Framework* framework = run.plan.python->framework_named(module);
  if (!has(run.frameworks, framework)) {
    imports.import(module);
  }
  if (const python::Package& package = *run.plan.python->packages.find(module);
      !run.stopped && framework == nullptr && !run.has_loaded_file_of(package)) {
    import_all_modules(run, package);
  }
}

}  // namespace

Step import_step(const std::string& path, const std::string& module, Reach reach) {
  return {.names = {path}, .reach = reach, .when = {When::Moment::import, module}, .origin = Origin::python};
}

void import_shared_framework(Run& run, const recipes::Framework& framework) {
  if (!run.stopped && !has(run.frameworks, &framework)) {
    Imports imports(run);
    imports.import(framework.recipe->module);
    imports.record_fallbacks();
  }
}

void start_python(Run& run) {
  const Facts& facts = *run.facts;
  const Python& python = *run.plan.python;
  const std::string& interpreter = python.environment.interpreter;
  loader::Settings settings = facts.settings();
  const elf::Object* file = facts.file(interpreter);
  if (file != nullptr && file->interpreter) {
    run.start(loader::Process::exec(*facts.system, interpreter, settings));
    if (run.stopped || is_python(*run.process)) {
      return;
    }
  }
  settings.assumed_symbols = interpreter_symbols();
  if (run.process) {
    run.process = loader::Process::exec(*facts.system, interpreter, settings);
    run.assumptions.push_back(interpreter +
                              " does not export Python's symbols, so they are assumed to be there.");
    return;
  }
  settings.assumed_libraries.emplace_back("libpython*");
  run.start(loader::Process::exec_neutral(*facts.system, any_extension(facts, python), settings));
  // Extensions get away with not naming the libraries that every interpreter has.
  for (const char* library : {"libm.so.6", "libdl.so.2", "libpthread.so.0", "libutil.so.1"}) {
    if (!chosen_path(run.process->probe(library, loader::kProgram)).empty()) {
      run.attempt({.names = {library}, .global = true});
    }
  }
  run.assumptions.push_back(fmt::format(
      "{} has no interpreter that can be read, so one is assumed that has no RPATH and defines every Py* "
      "symbol.{}",
      python.environment.path,
      facts.subject.place == Subject::Place::host ? " System libraries are taken from this host." : ""));
}

bool links_against(const elf::Object* file, const recipes::Framework& framework) {
  return file != nullptr &&
         std::ranges::any_of(file->dynamic.dependencies, [&](const elf::Dependency& needed) {
           return any_glob_matches(framework.recipe->provides, needed.name);
         });
}

Frameworks frameworks_imported_first(const Facts& facts, const Plan& plan) {
  if (plan.kind == Plan::Kind::package) {
    return frameworks_beneath(facts, *plan.python, *plan.python->packages.find(plan.modules[0]));
  }
  const bool is_known = plan.kind == Plan::Kind::framework || plan.kind == Plan::Kind::import_pair;
  const recipes::Framework* first =
      is_known ? plan.python->framework_named(
                     plan.kind == Plan::Kind::framework ? plan.modules[0] : imports_in_order(facts, plan)[0])
               : nullptr;
  return first != nullptr ? Frameworks{first} : Frameworks();
}

void import_modules(Run& run) {
  const Plan::Kind kind = run.plan.kind;
  if (kind == Plan::Kind::standard_library) {
    import_standard_library(run);
  }
  if (kind != Plan::Kind::script && kind != Plan::Kind::requested_imports &&
      kind != Plan::Kind::import_pair) {
    return;
  }
  Imports imports(run);
  if (kind == Plan::Kind::script) {
    run_entry(run, imports);
  } else {
    for (const std::string& module : imports_in_order(*run.facts, run.plan)) {
      if (!run.stopped) {
        (kind == Plan::Kind::import_pair ? import_one_of_pair : import_requested)(run, imports, module);
      }
    }
  }
  imports.record_fallbacks();
}

}  // namespace elfcheck::simulate
