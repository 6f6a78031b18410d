#include "check/supposing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "check/release_search.hpp"
#include "report/wording/findings.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {
namespace {

using causes::Cause;

bool share_scenario(const Cause& first, const Cause& second) {
  const auto is_in_second = [&](const std::string& name) {
    return name == second.fault.scenario || has(second.other_scenarios, name);
  };
  return is_in_second(first.fault.scenario) || std::ranges::any_of(first.other_scenarios, is_in_second);
}

std::optional<fixes::Supposed> without_user_site(const Outcome& outcome, const causes::Causes& all,
                                                 const Cause& cause) {
  const fixes::SetVariable change{"PYTHONNOUSERSITE", "1"};
  Subject subject = outcome.facts.subject;
  subject.variables[change.name] = change.value;
  try {
    const Recheck recheck(outcome, all, std::move(subject));
    const Cause* obstacle = recheck.obstacle_for(cause);
    return fixes::Supposed{
        .change = change,
        .failure = obstacle != nullptr ? recheck.describe(*obstacle, "would then fail") : ""};
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace

Recheck::Recheck(const Outcome& before, const causes::Causes& causes_before, Subject changed)
    : before_(causes_before),
      subject_(std::move(changed)),
      outcome_(run_all(facts::gather(subject_, before.facts.options, before.facts.control, &before.facts))),
      causes_(causes_of(outcome_)) {}

bool Recheck::is_new(const Cause& cause) const {
  return std::ranges::none_of(before_, [&](const Cause& old) {
    return old.key == cause.key && old.fault.severity() >= cause.fault.severity();
  });
}

const Cause* Recheck::obstacle_for(const Cause& cause) const {
  const auto was_hidden = [&](const Cause& later) {
    const bool is_about_releases =
        later.fault.code == Code::not_analysed || later.fault.code == Code::broken_pin ||
        std::holds_alternative<rules::Unlinked>(later.fault.details) || !later.fault.symbols.empty();
    return !is_about_releases && std::ranges::any_of(before_, [&](const Cause& old) {
      return old.fault.severity() == Severity::error && later.fault.scenario.starts_with(old.fault.scenario);
    });
  };
  const auto found = std::ranges::find_if(causes_, [&](const Cause& later) {
    switch (later.fault.severity()) {
      case Severity::error:
        return is_new(later) || share_scenario(later, cause);
      case Severity::warning:
        return later.key == cause.key || (is_new(later) && !was_hidden(later));
      default:
        return later.key == cause.key;
    }
  });
  return found == causes_.end() ? nullptr : &*found;
}

const Cause* Recheck::new_warning() const {
  const auto found = std::ranges::find_if(causes_, [&](const Cause& later) {
    return later.fault.severity() == Severity::warning && is_new(later);
  });
  return found == causes_.end() ? nullptr : &*found;
}

std::string Recheck::describe(const Cause& cause, const char* how_it_fails) const {
  const std::string message = report::finding_of(facts(), cause.fault).message;
  return cause.fault.scenario.empty() ? message
                                      : fmt::format("{} {}: {}", cause.fault.scenario, how_it_fails, message);
}

void suppose_fixes(const Outcome& outcome, const causes::Causes& causes, fixes::Fixes& fixes) {
  const Facts& facts = outcome.facts;
  // A snapshot holds only what was read, which is too little to install into.
  const bool is_recorded = !facts.subject.snapshot.empty() || facts.subject.coverage;
  // `explain` is given only some of the causes, and the others must not count as new.
  std::optional<causes::Causes> all;
  std::map<const Python*, ReleaseSearch> searches;
  for (std::size_t i = 0; i < fixes.supposed.size() && !is_recorded; ++i) {
    const Cause& cause = causes[i];
    const Python* python = cause.fault.run != nullptr ? cause.fault.run->plan.python : nullptr;
    if (python == nullptr || (!cause.shadowed && !ReleaseSearch::has_wheels(facts))) {
      continue;
    }
    all = all ? std::move(all) : causes_of(outcome);
    if (const auto supposed = cause.shadowed ? without_user_site(outcome, *all, cause) : std::nullopt) {
      fixes.supposed[i].push_back(*supposed);
      if (supposed->failure.empty()) {
        continue;
      }
    }
    // What the files at hand mend needs no other release, unless the packages' own metadata asks for one.
    if (std::ranges::count(fixes.by_cause[i], fixes::Attempt::Verdict::verified, &fixes::Attempt::verdict) ==
            0 ||
        !cause.unmet.empty()) {
      facts.control.report({"trying releases", i, fixes.supposed.size()});
      std::ranges::move(searches.try_emplace(python, outcome, *all, *python).first->second.find(cause),
                        std::back_inserter(fixes.supposed[i]));
    }
  }
  for (std::size_t i = 0; i < fixes.supposed.size(); ++i) {
    std::vector<fixes::Supposed>& tried = fixes.supposed[i];
    if (!tried.empty() && tried.back().failure.empty() &&
        std::holds_alternative<fixes::ChangePackages>(tried.back().change)) {
      tried.back() =
          searches.at(causes[i].fault.run->plan.python).joint_fix_for(causes[i]).value_or(tried.back());
    }
  }
  fixes.stopped_early = fixes.stopped_early || std::ranges::any_of(searches, [](const auto& each) {
                          return each.second.is_spent();
                        });
}

}  // namespace elfcheck::commands
