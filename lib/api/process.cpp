// The public stepwise process, over one run of an analysis.
#include <algorithm>

#include "api/guarded.hpp"
#include "api/open_files.hpp"
#include "api/open_subject.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/scenario.hpp"
#include "diagnose/simulation.hpp"
#include "elfcheck/elfcheck.hpp"

namespace elfcheck {
namespace {

using diagnose::Plan;

/// What all copies of a process share. It refers to its own members, so it stays where it was made.
struct Setting {
  explicit Setting(Options given)
      : options(std::move(given)),
        control(options),
        subject(options.targets.empty() ? api::open_bare_system(options, control)
                                        : api::open_subject(options, control)),
        analysis(subject, options, control),
        simulation(analysis, analysis.world) {}

  const Plan& plan() {
    const auto found = std::ranges::find_if(analysis.plans, &Plan::then_calls);
    return found != analysis.plans.end()
               ? *found
               : analysis.plans.emplace_back(
                     Plan{.kind = Plan::Kind::calls, .name = "dlopen", .then_calls = true});
  }

  Options options;
  Control control;
  diagnose::Subject subject;
  diagnose::Analysis analysis;
  diagnose::Simulation simulation;
};

std::vector<Finding> findings_of(const diagnose::Analysis& analysis, const diagnose::Run& run,
                                 const Scenario& graph) {
  diagnose::Faults faults;
  diagnose::add_load_faults(analysis, run, faults);
  std::vector<Finding> findings;
  for (diagnose::Fault& fault : faults) {
    diagnose::add_causes(analysis, graph, fault, true);
    findings.push_back(std::move(fault.finding));
  }
  return findings;
}

}  // namespace

struct Process::State {
  State(std::shared_ptr<const Setting> shared, diagnose::Run finished)
      : setting(std::move(shared)),
        run(std::move(finished)),
        scenario(diagnose::scenario_of(setting->analysis, run, false)),
        findings(findings_of(setting->analysis, run, scenario)),
        assumptions(setting->analysis.assumptions) {
    for (std::string& assumption : diagnose::assumptions_of(setting->analysis, run)) {
      add_once(assumptions, std::move(assumption));
    }
  }

  std::shared_ptr<const Setting> setting;
  diagnose::Run run;
  Scenario scenario;
  std::vector<Finding> findings;
  std::vector<std::string> assumptions;
  mutable std::once_flag traced;
  mutable std::vector<Lookup> searches;
};

Process::Process(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<Process> Process::exec(const Options& options) {
  return api::guarded([&] {
    const auto setting = std::make_shared<Setting>(options);
    return Process(std::make_shared<State>(setting, setting->simulation.load(setting->plan())));
  });
}

Result<std::vector<Finding>> Process::dlopen(const Dlopen& call) {
  return api::guarded([&] {
    const diagnose::Analysis& analysis = state_->setting->analysis;
    analysis.control.checkpoint();
    if (state_->run.stopped) {
      throw Failure(call.name + ": the process did not get far enough to make this call");
    }
    diagnose::Run run = state_->run;
    const auto first_new = static_cast<loader::ObjectId>(run.process->objects().size());
    run.call(call);
    diagnose::Run alone = run;
    alone.first_own = first_new;
    alone.events.erase(alone.events.begin(), alone.events.begin() + std::ssize(state_->run.events));
    state_ = std::make_shared<State>(state_->setting, std::move(run));
    return findings_of(analysis, alone, state_->scenario);
  });
}

const std::vector<Finding>& Process::findings() const { return state_->findings; }
const Scenario& Process::scenario() const { return state_->scenario; }
const std::vector<std::string>& Process::assumptions() const { return state_->assumptions; }

const std::vector<Lookup>& Process::searches() const {
  std::call_once(state_->traced, [this] {
    for (const loader::Search& search : state_->run.process->searches()) {
      state_->searches.push_back(
          diagnose::lookup_of(state_->setting->analysis, state_->run, state_->scenario, search));
    }
  });
  return state_->searches;
}

}  // namespace elfcheck
