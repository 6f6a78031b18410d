#include "simulate/simulation.hpp"

#include "fs/path.hpp"
#include "loader/installation.hpp"
#include "simulate/hosts.hpp"
#include "simulate/possible_calls.hpp"
#include "simulate/sources.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

bool is_python_extension(const elf::Object& object, const std::string& path) {
  const std::string_view name = fs::name_of(path);
  return contains(name, ".cpython-") || name.ends_with(".abi3.so") ||
         object.symbols().table.definition_of("PyInit_" + std::string(name.substr(0, name.find('.')))) !=
             nullptr;
}

/// As the libraries do that an extension module links, or that a program with Python built in opens.
bool calls_python(const elf::Object& object) {
  const std::vector<std::string> globs = interpreter_symbols();
  const elf::SymbolTable& table = object.symbols().table;
  for (std::uint32_t i = 0; i < table.symbols.size(); ++i) {
    if (!table.symbols[i].is_defined() && any_glob_matches(globs, table.name_of(i))) {
      return true;
    }
  }
  return false;
}

bool is_for_this_machine(const Facts& facts, const std::string& path) {
  const auto has_loader = [&] {
    return loader::installation_for(*facts.system, facts.file(path)) != nullptr;
  };
  return if_recorded(has_loader, false);
}

void start_program(Run& run) {
  const Plan& plan = run.plan;
  loader::Settings settings = run.facts->settings();
  if (plan.is_unaided) {
    std::vector<std::string> entries = facts::entries_of(settings.library_path);
    const std::vector<std::string> inherited =
        facts::entries_of(run.facts->subject.variable("LD_LIBRARY_PATH"));
    std::erase_if(entries, [&](const std::string& entry) {
      return has(run.facts->contents->folders, entry) && !has(inherited, entry);
    });
    settings.library_path = join(entries, ":");
  }
  if (!plan.company.host.empty()) {
    run.start(loader::Process::exec(*run.facts->system, plan.company.host, settings));
    return;
  }
  apply_host(run, settings);
  if (plan.kind == Plan::Kind::program) {
    settings.program_name = plan.request;
    settings.secure = settings.secure || plan.is_secure;
    run.start(loader::Process::exec(*run.facts->system, plan.path, settings));
    return;
  }
  const elf::Object* like = run.facts->file(plan.path);
  if (like != nullptr && plan.kind == Plan::Kind::library &&
      (is_python_extension(*like, plan.path) || (plan.role == Role::plug_in && calls_python(*like)))) {
    settings.assumed_symbols = interpreter_symbols();
    run.assumptions.emplace_back(
        "A Python extension module is checked as if its interpreter defined every Py* symbol.");
  }
  run.start(loader::Process::exec_neutral(*run.facts->system, like, settings));
}

}  // namespace

Run Simulation::fork(const Plan& plan, const Frameworks& frameworks) const {
  std::unique_lock lock(mutex_);
  Shared& shared = shared_[{plan.python, frameworks}];
  lock.unlock();
  std::call_once(shared.once, [&] {
    if (frameworks.empty()) {
      shared.run = {plan, facts_};
      start_python(shared.run);
    } else {
      shared.run = fork(plan, {frameworks.begin(), frameworks.end() - 1});
      shared.run.plan = {.kind = Plan::Kind::framework,
                         .python = plan.python,
                         .modules = {frameworks.back()->recipe->module}};
      import_shared_framework(shared.run, *frameworks.back());
    }
  });
  Run run = shared.run;
  run.plan = plan;
  return run;
}

bool Simulation::has_source_at_issue(const Plan& plan) const {
  std::unique_lock lock(mutex_);
  Survey& survey = surveys_[plan.python];
  lock.unlock();
  std::call_once(survey.once, [&] { survey.at_issue = packages_with_source_at_issue(fork(plan, {})); });
  return survey.at_issue.contains(plan.python->packages.find(plan.modules[0]));
}

Run Simulation::load(const Plan& plan) const {
  facts_->control.checkpoint();
  try {
    Run run =
        plan.python != nullptr ? fork(plan, frameworks_imported_first(*facts_, plan)) : Run{plan, facts_};
    if (plan.python == nullptr) {
      start_program(run);
    }
    if (plan.kind == Plan::Kind::package && !plan.is_top_package && !plan.has_source_at_issue &&
        !run.stopped) {
      run.plan.has_source_at_issue = has_source_at_issue(plan);
    }
    for (Source* source : kSourcesAtLoad) {
      if (!run.stopped) {
        source(run);
      }
    }
    return run;
  } catch (const Failure& failure) {
    // An old snapshot must still give its findings, though this release may plan scenarios that it lacks.
    const bool is_unrecorded = dynamic_cast<const Unrecorded*>(&failure) != nullptr;
    if (is_unrecorded ? plan.is_asked_for() : plan.role == Role::named) {
      throw;
    }
    // Folders hold programs and libraries for other machines, which nothing here is meant to load.
    const gaps::Gap gap{.reason = gaps::Reason::not_simulated,
                        .file = plan.path,
                        .detail = failure.what(),
                        .cuts_short = plan.role == Role::command && is_for_this_machine(*facts_, plan.path)};
    return {.plan = plan, .facts = facts_, .skipped = failure.what(), .gaps = {gap}};
  }
}

void Simulation::use(Run& run) {
  if (run.process && !run.stopped && !run.process->is_static()) {
    run.begin_use();
    for (Source* source : kSourcesOnUse) {
      source(run);
    }
  }
}

Run Simulation::run(const Plan& plan) const {
  Run run = load(plan);
  use(run);
  return plan.then_possible_calls && run.use_begins ? with_possible_calls(run) : run;
}

Run Simulation::rehearse(const Plan& plan, const std::vector<const Run*>& runs) const {
  Run together = fork(plan, frameworks_imported_first(*facts_, runs.at(0)->plan));
  for (const Run* run : runs) {
    for (Step step : run->opened) {
      const loader::ObjectId caller = step.caller == loader::kProgram
                                          ? loader::kProgram
                                          : together.process->find_object(run->object(step.caller).path);
      step.caller = caller == loader::kNoObject ? loader::kProgram : caller;
      together.stopped = together.stopped || !together.attempt(std::move(step)).result.succeeded;
    }
    for (const auto& [name, value] : run->changed_variables) {
      together.changed_variables[name] = value;
    }
    for (const recipes::Framework* framework : run->frameworks) {
      add_once(together.frameworks, framework);
    }
  }
  use(together);
  return together;
}

}  // namespace elfcheck::simulate
