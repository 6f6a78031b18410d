#include "diagnose/simulation.hpp"

#include "diagnose/python_runner.hpp"
#include "diagnose/recipe_runner.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

bool is_python_extension(const elf::Object& object, const std::string& path) {
  const std::string_view name = fs::name_of(path);
  return contains(name, ".cpython-") || name.ends_with(".abi3.so") ||
         object.symbols().table.definition_of("PyInit_" + std::string(name.substr(0, name.find('.')))) !=
             nullptr;
}

}  // namespace

Run Simulation::fork(const Plan& plan, const Frameworks& frameworks) const {
  std::unique_lock lock(mutex_);
  Shared& shared = shared_[{plan.python, frameworks}];
  lock.unlock();
  std::call_once(shared.once, [&] {
    if (frameworks.empty()) {
      shared.run = {.plan = &plan};
      start_python(analysis_, world_, shared.run);
    } else {
      shared.run = fork(plan, {frameworks.begin(), frameworks.end() - 1});
      shared.run.stopped =
          shared.run.stopped || !import_framework(analysis_, shared.run, *frameworks.back(), Severity::error);
    }
  });
  Run run = shared.run;
  run.plan = &plan;
  return run;
}

void Simulation::load_file(Run& run) const {
  const Plan& plan = *run.plan;
  const loader::System& system = *world_.system;
  loader::Settings settings = analysis_.settings_for(world_);
  if (plan.kind == Plan::Kind::program) {
    settings.program_name = plan.request;
    run.start(loader::Process::exec(system, plan.path, settings));
    return;
  }
  const elf::Object* like = plan.path.empty() ? nullptr : analysis_.store().find(analysis_.view(), plan.path);
  if (like != nullptr && plan.kind == Plan::Kind::library && is_python_extension(*like, plan.path)) {
    settings.assumed_symbols = {"Py*", "_Py*"};
    run.assumptions.emplace_back(
        "A Python extension module is checked as if its interpreter defined every Py* symbol.");
  }
  run.start(loader::Process::exec_neutral(system, like, settings));
  if (plan.kind == Plan::Kind::library && !run.stopped) {
    run.first_own = static_cast<loader::ObjectId>(run.process->objects().size());
    run.call({.name = plan.request});
  }
}

Run Simulation::load_python(const Plan& plan) const {
  const Python& python = *plan.python;
  if (plan.kind == Plan::Kind::package) {
    const stack::Package& package = *python.packages.find(plan.modules[0]);
    Run run = fork(plan, frameworks_beneath(analysis_, python, package));
    run.first_own = static_cast<loader::ObjectId>(run.process->objects().size());
    if (!run.stopped) {
      import_whole_package(analysis_, run, package);
    }
    return run;
  }
  const bool requested = plan.kind == Plan::Kind::requested_imports;
  const stack::Framework* first = plan.modules.empty() ? nullptr : python.framework_named(plan.modules[0]);
  Run run = fork(plan, first != nullptr ? Frameworks{first} : Frameworks());
  if (plan.kind == Plan::Kind::standard_library && !run.stopped) {
    import_standard_library(run);
  }
  for (const std::string& module : requested ? world_.imports : plan.modules) {
    if (!run.stopped) {
      import_module(analysis_, run, module, requested);
    }
  }
  if (requested) {
    run.assumptions.emplace_back(
        "Imports were followed through the Python source as it reads; those made inside functions or by "
        "extension modules were not. Without --import, every module is loaded.");
  }
  return run;
}

Run Simulation::load(const Plan& plan) const {
  analysis_.control.checkpoint();
  Run run{.plan = &plan};
  try {
    if (plan.python != nullptr) {
      run = load_python(plan);
    } else {
      load_file(run);
    }
  } catch (const Failure& failure) {
    if (plan.role == Plan::Role::named) {
      throw;
    }
    return {.plan = &plan, .skipped = failure.what()};
  }
  if (plan.then_calls && !run.stopped) {
    for (const Dlopen& call : analysis_.options.dlopen) {
      run.call(call);
    }
  }
  return run;
}

Run Simulation::run(const Plan& plan) const {
  Run run = load(plan);
  if (run.process && !run.stopped && !run.process->is_static()) {
    if (plan.kind != Plan::Kind::package) {
      use_frameworks(analysis_, run);
    }
    run_dispatchers(analysis_, run, run.first_own);
  }
  return run;
}

}  // namespace elfcheck::diagnose
