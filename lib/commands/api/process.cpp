// The public stepwise process, over one run.
#include <algorithm>
#include <atomic>

#include "api/guarded.hpp"
#include "api/session_state.hpp"
#include "causes/causes.hpp"
#include "causes/scenario.hpp"
#include "elfcheck/elfcheck.hpp"
#include "report/wording/findings.hpp"
#include "report/wording/runs.hpp"
#include "simulate/simulation.hpp"
#include "simulate/sources.hpp"
#include "target/open_files.hpp"
#include "target/open_subject.hpp"
#include "why/views.hpp"

namespace elfcheck {
namespace {

using simulate::Plan;

simulate::Run start_process(const Facts& facts) {
  const simulate::Plans plans = simulate::plan_scenarios(facts);
  const auto found = std::ranges::find_if(plans, &Plan::then_calls);
  return simulate::Simulation(facts).load(
      found != plans.end() ? *found : Plan{.kind = Plan::Kind::calls, .name = "dlopen", .then_calls = true});
}

std::vector<Finding> findings_of(const simulate::Run& run) {
  rules::Faults faults;
  rules::add_load_faults(*run.facts, run, faults);
  causes::Causes causes;
  for (rules::Fault& fault : causes::fold_missing_libraries(std::move(faults))) {
    causes.push_back(causes::explain(*run.facts, {std::move(fault)}, true));
  }
  return report::findings_of(*run.facts, causes, {});
}

}  // namespace

struct Process::State {
  /// What the methods return references to.
  struct Answers {
    Scenario scenario;
    std::vector<Finding> findings;
    std::vector<std::string> assumptions;
    std::once_flag traced;
    std::vector<Lookup> searches;
    std::atomic<bool> is_lent = false;
  };

  State(std::shared_ptr<const api::Question> shared, simulate::Run finished, const State* earlier = nullptr)
      : setting(std::move(shared)), run(std::move(finished)) {
    answers->scenario = causes::scenario_of(setting->facts, run, false);
    answers->findings = findings_of(run);
    answers->assumptions = setting->facts.assumptions;
    for (std::string& assumption : report::assumptions_of(setting->facts, run)) {
      add_once(answers->assumptions, std::move(assumption));
    }
    answers->assumptions.emplace_back(
        "Only the loader is simulated. The rules on releases, the driver and GPUs are applied by a check.");
    if (earlier != nullptr) {
      lent_before = earlier->lent_before;
      if (earlier->answers->is_lent) {
        lent_before.push_back(earlier->answers);
      }
    }
  }

  Answers& lend() const {
    answers->is_lent = true;
    return *answers;
  }

  std::shared_ptr<const api::Question> setting;
  simulate::Run run;
  std::shared_ptr<Answers> answers = std::make_shared<Answers>();
  std::vector<std::shared_ptr<Answers>> lent_before;
};

Process::Process(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<Process> Process::exec(const Options& options) {
  return api::guarded([&] {
    const Control control(options);
    target::Opened opened =
        options.targets.empty()
            ? target::Opened{.system = {.subject = target::open_bare_system(options, control),
                                        .inherited = options.root.empty() && !options.filesystem
                                                         ? options.environment
                                                         : Variables()},
                             .has_targets = true}
            : target::open_target(options, control);
    const auto question = std::make_shared<const api::Question>(opened, options, nullptr);
    return Process(std::make_shared<State>(question, start_process(question->facts)));
  });
}

Result<Process> Session::exec() const {
  return state_->run([&] {
    const std::shared_ptr<const api::Question> question = state_->target->prepare(options());
    return Process(std::make_shared<Process::State>(question, start_process(question->facts)));
  });
}

Result<std::vector<Finding>> Process::dlopen(const Dlopen& call) {
  return api::guarded([&] {
    state_->setting->control.checkpoint();
    if (state_->run.stopped) {
      throw Failure(call.name + ": the process did not get far enough to make this call");
    }
    simulate::Run run = state_->run;
    const auto first_new = static_cast<loader::ObjectId>(run.process->objects().size());
    simulate::make_call(run, call);
    simulate::Run alone = run;
    alone.first_own = first_new;
    alone.events.erase(alone.events.begin(), alone.events.begin() + std::ssize(state_->run.events));
    state_ = std::make_shared<State>(state_->setting, std::move(run), state_.get());
    return findings_of(alone);
  });
}

const std::vector<Finding>& Process::findings() const { return state_->lend().findings; }
const Scenario& Process::scenario() const { return state_->lend().scenario; }
const std::vector<std::string>& Process::assumptions() const { return state_->lend().assumptions; }

const std::vector<Lookup>& Process::searches() const {
  State::Answers& answers = state_->lend();
  std::call_once(answers.traced, [&] {
    for (const loader::Search& search : state_->run.process->searches()) {
      answers.searches.push_back(report::lookup_of(state_->setting->facts, state_->run, search));
    }
  });
  return answers.searches;
}

Result<std::vector<Binding>> Process::bindings() const {
  return api::guarded([&] { return commands::bindings_of(state_->run); });
}

}  // namespace elfcheck
