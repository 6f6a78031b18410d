#include "fixes/joint.hpp"

#include <algorithm>
#include <numeric>

#include "fixes/trial.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using Changes = std::vector<std::shared_ptr<const Change>>;
using rules::Fault;

// More is a list of chores, which the findings already are.
constexpr std::size_t kMaxSteps = 8;

void merge(SetVariable& earlier, const SetVariable& later) {
  const std::vector<std::string_view> pieces = split(earlier.value, earlier.name == kPreload ? ": " : ":;");
  std::vector<std::string> entries(pieces.begin(), pieces.end());
  std::erase_if(entries, [&](const std::string& entry) { return has(later.entries, entry); });
  if (later.how == SetVariable::How::prepend || later.how == SetVariable::How::append) {
    entries.insert(later.how == SetVariable::How::prepend ? entries.begin() : entries.end(),
                   later.entries.begin(), later.entries.end());
  }
  earlier = {earlier.name, later.how == SetVariable::How::replace ? later.value : join(entries, ":")};
}

std::vector<Joint::Step> steps_for(const Changes& changes) {
  std::vector<Joint::Step> steps;
  for (const std::shared_ptr<const Change>& change : changes) {
    const auto* variable = std::get_if<SetVariable>(change.get());
    const auto earlier = std::ranges::find_if(steps, [&](const Joint::Step& step) {
      const auto* other = std::get_if<SetVariable>(&step.change);
      return variable != nullptr && other != nullptr && other->name == variable->name;
    });
    if (earlier == steps.end()) {
      steps.push_back({*change, {change}});
    } else {
      merge(std::get<SetVariable>(earlier->change), *variable);
      earlier->parts.push_back(change);
    }
  }
  // The cache is made from what the others leave.
  std::ranges::stable_partition(
      steps, [](const Joint::Step& step) { return !std::holds_alternative<RunLdconfig>(step.change); });
  return steps;
}

class JointTrial {
 public:
  JointTrial(const Facts& facts, const std::vector<rules::Judged>& runs, const Changes& changes)
      : baseline_(facts, runs) {
    std::set<const simulate::Run*> reached;
    for (const std::shared_ptr<const Change>& change : changes) {
      std::ranges::copy(baseline_.runs_reached(*change, names_affected(facts, *change)),
                        std::inserter(reached, reached.end()));
    }
    std::ranges::copy_if(runs, std::back_inserter(reached_),
                         [&](const rules::Judged& each) { return reached.contains(each.run.get()); });
  }

  void must_end(const causes::Cause& cause) { keys_.insert(cause.key); }
  std::size_t size() const { return reached_.size(); }

  Joint run(const Changes& changes) const {
    Joint joint{steps_for(changes), true};
    std::vector<elfcheck::Change> made;
    for (const Joint::Step& step : joint.steps) {
      std::ranges::move(steps_of(baseline_.facts, step.change), std::back_inserter(made));
    }
    const simulate::Simulation simulation(changed(baseline_.facts, made));
    std::vector<std::shared_ptr<const rules::Judged>> after(reached_.size());
    baseline_.facts.control.for_each(after.size(), [&](std::size_t i) {
      rules::Judged judged = judge_again(simulation, reached_[i].run->plan);
      after[i] = std::make_shared<rules::Judged>(judged.faults.empty() ? rules::Judged() : std::move(judged));
    });
    for (std::size_t i = 0; i < after.size(); ++i) {
      const rules::Faults& before = *baseline_.faults.at(reached_[i].run.get());
      const bool is_own =
          std::ranges::any_of(before, [&](const Fault& fault) { return keys_.contains(fault.key()); });
      const bool failed = std::ranges::any_of(before, &Fault::ends_scenario);
      for (const Fault& fault : after[i]->faults) {
        const bool is_old = failed && !is_own && baseline_.keys.contains(fault.key());
        const bool is_newly_skipped = !after[i]->run->process && !baseline_.keys.contains(fault.key());
        if (joint.verified &&
            (keys_.contains(fault.key()) || (fault.ends_scenario() && !is_old) || is_newly_skipped)) {
          joint.verified = false;
          joint.obstacle = {.fault = {after[i], &fault}};
        }
      }
    }
    rules::Faults at_rest;
    rules::add_broken_links(simulation.facts(), at_rest);
    joint.verified = joint.verified && std::ranges::none_of(at_rest, [&](const Fault& fault) {
                       return keys_.contains(fault.key());
                     });
    return joint;
  }

 private:
  Baseline baseline_;
  std::vector<rules::Judged> reached_;
  StringSet keys_;
};

}  // namespace

std::pair<std::shared_ptr<const Change>, std::vector<std::size_t>> best_change(
    const Fixes& fixes, const std::vector<std::size_t>& causes) {
  Changes in_order;
  std::map<const Change*, std::vector<std::size_t>> ended;
  for (const std::size_t cause : causes) {
    for (const Attempt& attempt :
         cause < fixes.by_cause.size() ? std::span(fixes.by_cause[cause]) : std::span<const Attempt>()) {
      if (attempt.verdict != Attempt::Verdict::rejected) {
        if (!ended.contains(attempt.change.get())) {
          in_order.push_back(attempt.change);
        }
        ended[attempt.change.get()].push_back(cause);
      }
    }
  }
  const auto best =
      std::ranges::max_element(in_order, {}, [&](const auto& change) { return ended[change.get()].size(); });
  return best == in_order.end() ? std::pair<std::shared_ptr<const Change>, std::vector<std::size_t>>()
                                : std::pair(*best, ended[best->get()]);
}

std::optional<Joint> find_joint_fix(const Facts& facts, const std::vector<rules::Judged>& runs,
                                    const causes::Causes& causes, const Fixes& fixes) {
  std::vector<std::size_t> open(fixes.by_cause.size());
  std::iota(open.begin(), open.end(), 0);
  // The order in which two packages are imported is up to whoever imports them.
  std::erase_if(open, [&](std::size_t i) { return causes[i].fault.shown_as == Code::import_order; });
  Changes changes;
  std::vector<std::size_t> covered;
  for (auto best = best_change(fixes, open); best.first && changes.size() < kMaxSteps;
       best = best_change(fixes, open)) {
    changes.push_back(best.first);
    std::ranges::copy(best.second, std::back_inserter(covered));
    std::erase_if(open, [&](std::size_t i) { return std::ranges::binary_search(best.second, i); });
  }
  if (covered.size() < 2 || fixes.stopped_early) {
    return std::nullopt;
  }
  try {
    JointTrial trial(facts, runs, changes);
    std::ranges::for_each(covered, [&](std::size_t i) { trial.must_end(causes[i]); });
    Joint joint = trial.run(changes);
    const bool is_cheap = trial.size() * changes.size() <= Fixes::kMaxRuns / kMaxSteps;
    for (std::size_t i = changes.size(); is_cheap && changes.size() > 1 && i-- > 0;) {
      Changes fewer = changes;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (Joint smaller = trial.run(fewer); smaller.verified) {
        joint = std::move(smaller);
        changes = std::move(fewer);
      }
    }
    return joint;
  } catch (const Failure&) {
    // Each change could be analysed alone, and is listed with its finding.
    return std::nullopt;
  }
}

}  // namespace elfcheck::fixes
