#include "fixes/trial.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using rules::Fault;
using simulate::Run;
using Verdict = Attempt::Verdict;

// The kernel's limit.
constexpr int kMaxLinks = 40;

/// Nothing for a lazy call.
std::optional<std::string> step_of(const Fault& fault) {
  return fault.load()->event == nullptr ? std::nullopt
                                        : std::optional(identity_of(fault.load()->event->step));
}

/// Another copy of a file that fails in the same way has mended nothing.
bool is_same_complaint(const Fault& later, const Fault& original) {
  return later.code == original.code && fs::name_of(later.object) == fs::name_of(original.object) &&
         (later.library == original.library || (later.library.empty() && !later.symbols.empty()));
}

bool has_fault(const rules::Faults& faults, const Fault& wanted) {
  return std::ranges::any_of(faults, [&, key = wanted.key()](const Fault& fault) {
    return fault.severity() >= wanted.severity() && fault.key() == key;
  });
}

/// A mere warning counts only where the run used to get as far, so that the change must have caused it.
bool counts_against_change(const Fault& fault, const Run& before) {
  if (fault.ends_scenario()) {
    return true;
  }
  if (fault.is_load_failure()) {
    return before.attempted.contains(step_of(fault).value_or(""));
  }
  return fault.severity() == Severity::warning && std::holds_alternative<rules::GpuTrouble>(fault.details) &&
         !before.stopped;
}

/// Loading some other copy in place of the one to be checked fixes nothing.
bool leaves_the_target(const Run& run) {
  return run.plan.role == Role::folder_library && run.process &&
         run.first_own < run.process->objects().size() &&
         run.object(run.first_own).name == run.plan.request &&
         !has(run.facts->contents->folders, fs::parent_of(run.path_of(run.first_own)));
}

/// A driver is assumed where there is none. That must not excuse losing the one that the target has.
bool loses_the_driver(const Run& before, const Run& after) {
  const Facts& facts = *before.facts;
  const std::string& library = facts.recipes->driver.library;
  const auto assumes_it = [&](const Run& run) {
    return run.process &&
           std::ranges::any_of(run.process->objects(), [&](const loader::LoadedObject& object) {
             return object.via == loader::Via::assumed && object.name == library;
           });
  };
  return assumes_it(after) && !assumes_it(before) && facts::has_own_driver(facts);
}

}  // namespace

rules::Judged judge_again(const simulate::Simulation& simulation, const rules::Plan& plan) {
  rules::Judged judged = rules::judge(std::make_shared<Run>(simulation.run(plan)));
  rules::add_gpu_faults(judged);
  return judged;
}

Baseline::Baseline(const Facts& the_facts, const std::vector<rules::Judged>& runs)
    : facts(the_facts), runs_(runs) {
  for (rules::Judged& judged : runs_) {
    rules::add_gpu_faults(judged);
    faults[judged.run.get()] = &judged.faults;
    std::ranges::transform(judged.faults, std::inserter(keys, keys.end()), &Fault::key);
  }
}

void Baseline::index_names() {
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const auto add = [&](std::string_view path) {
      if (std::vector<std::size_t>& askers = askers_[std::string(fs::name_of(path))];
          askers.empty() || askers.back() != i) {
        askers.push_back(i);
      }
    };
    const Run& run = *runs_[i].run;
    for (const loader::Search& search :
         run.process ? std::span(run.process->searches()) : std::span<loader::Search>()) {
      add(search.name);
      for (const loader::Attempt& attempt : search.attempts) {
        std::string path = attempt.via == loader::Via::assumed ? "" : attempt.path;
        for (int links = 0; !path.empty() && links < kMaxLinks; ++links) {
          add(path);
          const auto target = facts.view().read_link(path);
          path = target ? fs::join_path(fs::parent_of(path), *target) : "";
        }
      }
    }
  }
}

std::vector<const Run*> Baseline::runs_reached(const Change& change, const std::optional<StringSet>& names) {
  // The rules look for the driver whether or not a run asks for it.
  const bool reaches_all = !names || names->contains(facts.recipes->driver.library);
  std::set<std::size_t> reached;
  if (!reaches_all) {
    if (askers_.empty()) {
      index_names();
    }
    for (const std::string& name : *names) {
      if (const auto askers = askers_.find(name); askers != askers_.end()) {
        reached.insert(askers->second.begin(), askers->second.end());
      }
    }
  }
  std::vector<const Run*> runs;
  for (std::size_t i = 0; i < runs_.size(); ++i) {
    const rules::Plan& plan = runs_[i].run->plan;
    // An import looks for files by itself too, so any change of files may reach it.
    if (reaches_all || reached.contains(i) ||
        (std::holds_alternative<ReorderImports>(change)
             ? plan.kind == rules::Plan::Kind::requested_imports
             : plan.python != nullptr && !std::holds_alternative<SetVariable>(change))) {
      runs.push_back(runs_[i].run.get());
    }
  }
  return runs;
}

Trial::Trial(Baseline& baseline, std::shared_ptr<const Change> change)
    : baseline_(baseline),
      change_(std::move(change)),
      simulation_(changed(baseline.facts, *change_)),
      names_(names_affected(baseline.facts, *change_)) {}

Trial::Rerun Trial::rerun(const Run& before) const {
  Rerun result{std::make_shared<rules::Judged>()};
  try {
    result.after = std::make_shared<rules::Judged>(judge_again(simulation_, before.plan));
  } catch (const Failure& failure) {
    result.objection = {.kind = Obstacle::Kind::not_analysed, .name = failure.what()};
    return result;
  }
  const Run& after = *result.after->run;
  if (before.process && !after.process) {
    result.objection = {.kind = Obstacle::Kind::not_analysed, .name = after.skipped};
  } else if (loses_the_driver(before, after)) {
    result.objection = {.kind = Obstacle::Kind::loses_driver, .name = before.facts->recipes->driver.library};
  } else if (leaves_the_target(after)) {
    result.objection = {.kind = Obstacle::Kind::leaves_target, .name = before.plan.request};
  }
  for (const Fault& fault : result.after->faults) {
    if (counts_against_change(fault, before) && !has_fault(*baseline_.faults.at(&before), fault)) {
      result.worse.push_back(&fault);
    }
  }
  if (result.after->faults.empty()) {
    // Most runs have nothing to tell, and their processes would add up.
    result.after = std::make_shared<rules::Judged>();
  }
  return result;
}

const Trial::Rerun& Trial::rerun_once(const Run& before) {
  if (!reruns_.contains(&before)) {
    ++baseline_.reruns;
    reruns_.emplace(&before, rerun(before));
  }
  return reruns_.at(&before);
}

void Trial::rerun_all_reached() {
  if (reached_) {
    return;
  }
  const std::vector<const Run*> reached = baseline_.runs_reached(*change_, names_);
  std::vector<std::optional<Rerun>> results(reached.size());
  baseline_.facts.control.for_each(reached.size(), [&](std::size_t i) {
    if (!reruns_.contains(reached[i])) {
      results[i] = rerun(*reached[i]);
    }
  });
  for (std::size_t i = 0; i < reached.size(); ++i) {
    baseline_.reruns += results[i] ? 1 : 0;
    const Rerun& result = results[i] ? reruns_[reached[i]] = *std::move(results[i]) : reruns_[reached[i]];
    // A scenario that failed anyway is no worse for failing on another of the target's old faults.
    const bool failed = std::ranges::any_of(*baseline_.faults.at(reached[i]), &Fault::ends_scenario);
    const auto harm = std::ranges::find_if(
        result.worse, [&](const Fault* fault) { return !failed || !baseline_.keys.contains(fault->key()); });
    if (harm != result.worse.end() || result.objection) {
      harmed_.emplace_back(reached[i],
                           harm != result.worse.end() ? result.obstacle(**harm) : *result.objection);
    }
  }
  reached_ = reached;
}

/// Otherwise the later fault was there all along, and the original one hid it.
bool Trial::may_have_caused(const Fault& later, const Fault& original) const {
  const auto is_affected = [&](const std::string& path) {
    return !names_ || names_->contains(fs::name_of(path));
  };
  return !baseline_.keys.contains(later.key()) &&
         (is_affected(later.provider) || is_affected(later.library) ||
          (original.code != Code::library_not_found && is_affected(later.object)));
}

std::optional<Attempt> Trial::judge_in(const Run& before, const causes::Cause& cause) {
  const Fault& original = cause.fault;
  const Rerun& result = rerun_once(before);
  const rules::Faults& left = result.after->faults;
  if (std::ranges::count(left, cause.key, &Fault::key) != 0) {
    return std::nullopt;
  }
  for (const Fault& later : left) {
    if ((is_same_complaint(later, original) && !has_fault(*baseline_.faults.at(&before), later)) ||
        (has(result.worse, &later) && may_have_caused(later, original))) {
      return Attempt{change_, Verdict::rejected, result.obstacle(later)};
    }
  }
  if (result.objection) {
    return Attempt{change_, Verdict::rejected, result.objection};
  }
  const auto stops = std::ranges::find_if(left, [&](const Fault& later) {
    // A lazy call that is new and fails is only a warning, but the change may have brought the wrong copy.
    if (later.ends_scenario() || has(result.worse, &later)) {
      return true;
    }
    if (!original.is_load_failure()) {
      return false;
    }
    // A run that is cut short before the step that failed shows nothing about that step.
    if (std::holds_alternative<rules::CutShort>(later.details)) {
      return !later.run->attempted.contains(step_of(original).value_or(""));
    }
    return later.is_load_failure() && step_of(later) == step_of(original);
  });
  const auto warns = std::ranges::find_if(left, [&](const Fault& later) {
    return later.severity() == Severity::warning &&
           (later.is_load_failure() || !baseline_.keys.contains(later.key()));
  });
  return stops != left.end()
             ? Attempt{change_, Verdict::partial, result.obstacle(*stops)}
             : Attempt{change_, Verdict::verified,
                       warns != left.end() ? std::optional(result.obstacle(*warns)) : std::nullopt};
}

std::optional<Attempt> Trial::judge(const causes::Cause& cause) {
  std::vector<const Run*> own = cause.runs;
  if (cause.fault.run == nullptr) {
    rules::Faults left;
    rules::add_broken_links(simulation_.facts(), left);
    if (std::ranges::count(left, cause.key, &Fault::key) != 0) {
      return std::nullopt;
    }
    // It has no scenario, so those that ask for the links stand in.
    rerun_all_reached();
    own = *reached_;
  }
  Attempt worst{change_, Verdict::verified};
  for (const Run* run : own) {
    std::optional<Attempt> attempt = judge_in(*run, cause);
    if (!attempt || attempt->verdict == Verdict::rejected) {
      return attempt;
    }
    if (attempt->verdict > worst.verdict || !worst.obstacle) {
      worst = *std::move(attempt);
    }
  }
  rerun_all_reached();
  const std::set<const Run*> judged(own.begin(), own.end());
  for (const auto& [run, harm] : harmed_) {
    // Where the same fault is a finding of its own in each of many runs, what it hid there is no harm.
    if (!judged.contains(run) && (!harm.fault || may_have_caused(*harm.fault, cause.fault) ||
                                  std::ranges::none_of(*baseline_.faults.at(run), &Fault::ends_scenario))) {
      return Attempt{change_, Verdict::rejected, harm};
    }
  }
  return worst;
}

std::vector<std::string> Trial::folders_wanted(const Run& before) {
  std::vector<std::string> folders;
  for (const Fault& fault : rerun_once(before).after->faults) {
    if (fault.code == Code::library_not_found && fault.severity() != Severity::note) {
      if (const auto copies = causes::usable_copies(baseline_.facts, fault.object, fault.library);
          !copies.empty()) {
        add_once(folders, std::string(fs::parent_of(copies[0])));
      }
    }
  }
  return folders;
}

}  // namespace elfcheck::fixes
