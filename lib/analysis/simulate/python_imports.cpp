#include "simulate/python_imports.hpp"

#include <algorithm>
#include <map>

#include "fs/path.hpp"
#include "simulate/python_steps.hpp"

namespace elfcheck::simulate {
namespace {

using python::FailureId;
using FailureKind = FailedLoad::Kind;

constexpr std::size_t kMaxOtherCandidates = 8;

/// From least to most telling. Portable code tries the names of other systems too.
enum class Interest { link, foreign_name, programs_symbol, search, plain_name, soname, found };

Interest interest_of(const FailedLoad& failed) {
  const Event& event = failed.event;
  const std::string& name = event.step.names[0];
  if (failed.kind == FailureKind::link) {
    return Interest::link;
  }
  if (failed.kind == FailureKind::symbol) {
    return event.result.problems[0].provider == loader::kProgram ? Interest::programs_symbol
                                                                 : Interest::found;
  }
  if (failed.kind == FailureKind::search) {
    return Interest::search;
  }
  if (event.is_named_in_source && event.result.root == loader::kNoObject && !contains(name, ".so")) {
    return Interest::foreign_name;
  }
  if (event.result.problems.empty() ? event.missing_module.has_value() : !event.found_nothing()) {
    return Interest::found;
  }
  return contains(name, ".so.") && !contains(name, "/") ? Interest::soname : Interest::plain_name;
}

/// Empty if the failure is of another kind.
std::string missing_library(const FailedLoad& failed) {
  const loader::Problem* failure = failed.event.result.first_failure();
  return failure != nullptr && failure->kind == loader::Problem::Kind::library_not_found ? failure->library
                                                                                         : "";
}

}  // namespace

bool is_built_on_framework(const Run& run, const std::string& path) {
  return std::ranges::any_of(run.plan.python->frameworks, [&](const recipes::Framework& framework) {
    return !framework.package->holds(path) && links_against(run.facts->file(path), framework);
  });
}

Imports::Imports(Run& run)
    : run_(run), host_(run), evaluation_(*run.plan.python->modules, run.plan.python->transcripts, host_) {
  const Plan& plan = run.plan;
  const bool is_whole =
      plan.kind == Plan::Kind::requested_imports || plan.kind == Plan::Kind::script || plan.is_top_package;
  // A package that another requires may be one that it never imports.
  link_reach_ = is_whole || plan.kind == Plan::Kind::framework ? Reach::certain : Reach::optional;
}

FailedLoad& Imports::main_cause(const std::vector<FailureId>& causes) {
  FailedLoad* best = &host_.failed_loads().at(causes.at(0));
  for (const FailureId id : causes) {
    FailedLoad& next = host_.failed_loads()[id];
    // Of several link errors, as in a fallback that fails too, Python shows the last.
    if (next.kind == FailureKind::link && best->kind == FailureKind::link) {
      best = std::max(best, &next);
    }
    // A second try of the same file has got further than the first.
    if (interest_of(next) > interest_of(*best) ||
        (&next > best && next.kind == best->kind && next.event.step.names == best->event.step.names)) {
      best = &next;
    }
  }
  return *best;
}

bool Imports::has_tried(const std::string& path) {
  return std::ranges::any_of(host_.failed_loads(),
                             [&](const FailedLoad& each) { return has(each.event.step.names, path); });
}

bool Imports::follows_from_failed_load(const Event& event) {
  const std::string missing = missing_library({.event = event});
  return !missing.empty() && std::ranges::any_of(host_.failed_loads(), [&](const FailedLoad& each) {
    return each.event.is_named_in_source && !each.event.found_nothing() &&
           (fs::name_of(each.event.step.names[0]) == missing || missing_library(each) == missing);
  });
}

void Imports::record_failed_load(FailedLoad& failed, const std::vector<FailureId>& others, Reach reach) {
  Event event = failed.event;
  event.step.reach = reach;
  const std::string missing = missing_library(failed);
  for (const FailureId id : others) {
    FailedLoad& other = host_.failed_loads()[id];
    other.is_settled = true;
    const std::string name = missing_library(other);
    if (!name.empty() && name != missing && interest_of(other) > Interest::search &&
        event.other_candidates.size() < kMaxOtherCandidates) {
      add_once(event.other_candidates, name);
    }
  }
  const std::string cause = missing.empty() ? event.step.names[0] : missing;
  if (said_.insert(failed.asker + "\n" + cause).second) {
    run_.record(std::move(event));
  }
}

/// The last exception ends the only path left. But where one branch imports an extension module that fails,
/// and the other what is not there, as SWIG's wrappers do, it is the first that Python takes.
const python::Uncaught* Imports::ending_exception(const python::ImportResult& result) {
  if (!result.fails) {
    return nullptr;
  }
  for (auto exception = result.exceptions.rbegin(); exception != result.exceptions.rend(); ++exception) {
    const std::optional<python::LinkError>& link = main_cause(exception->causes).event.link_error;
    if (!link || !link->is_in_branch) {
      return &*exception;
    }
  }
  return &result.exceptions.back();
}

void Imports::record(const python::ImportResult& result, const When& when, Reach ceiling) {
  StringSet askers;
  const python::Uncaught* const ending = ending_exception(result);
  for (auto exception = result.exceptions.rbegin(); exception != result.exceptions.rend(); ++exception) {
    FailedLoad& cause = main_cause(exception->causes);
    const bool is_certain = &*exception == ending;
    // A link error on some paths only is mostly in code for another platform or for an extra.
    if (cause.kind == FailureKind::link) {
      if (const std::optional<gaps::Gap>& gap = cause.event.link_error->gap;
          (is_certain || gap) && link_reach_) {
        cause.event.gap = is_certain ? std::nullopt : gap;
        cause.event.step.when = when;
        cause.event.program_message = exception->text;
        record_failed_load(cause, {}, std::min(ceiling, *link_reach_));
      }
      continue;
    }
    // The event names the gap that makes it doubtful, and must not be lowered twice for that.
    const Reach reach = is_certain || cause.event.gap ? Reach::certain : Reach::conditional;
    // Bindings ask for the functions of newer releases under tests that only the library can answer.
    if ((!is_certain &&
         (cause.kind == FailureKind::symbol || interest_of(cause) == Interest::foreign_name)) ||
        !askers.insert(cause.asker).second) {
      continue;
    }
    cause.event.step.when = when;
    if (cause.event.program_message.empty()) {
      cause.event.program_message = exception->text;
    }
    record_failed_load(cause, exception->causes, std::min(ceiling, reach));
  }
}

void Imports::require(const python::ImportResult& result, const When& when) {
  record(result, when, Reach::certain);
  run_.stopped = run_.stopped || result.fails;
}

/// Such a package is of no use even where it hides the failure, and it tends to fail later in native code.
bool Imports::is_for_another_release(const FailedLoad& failed) const {
  return failed.kind == FailureKind::load && lacks_only_symbols(failed.event.result) &&
         is_built_on_framework(run_, failed.event.step.names[0]);
}

void Imports::record_fallbacks() {
  for (const recipes::FirstUse& use : run_.facts->recipes->first_uses) {
    if (evaluation_.has_imported(use.if_imported)) {
      run_.imported.insert(use.if_imported);
    }
  }
  std::map<std::string, std::vector<FailureId>> by_asker;
  for (FailureId id = 0; id < host_.failed_loads().size() && !run_.stopped; ++id) {
    const FailedLoad& failed = host_.failed_loads()[id];
    const bool is_foreign = failed.event.missing_module && failed.event.missing_module->is_foreign;
    if (!failed.is_settled && failed.kind != FailureKind::symbol && interest_of(failed) > Interest::search &&
        !is_foreign) {
      by_asker[failed.asker].push_back(id);
    }
  }
  for (const auto& [asker, causes] : by_asker) {
    FailedLoad& cause = main_cause(causes);
    // Nothing that was loaded unseen could stand in for the framework, and any other failure here is
    // survived.
    cause.event.gap.reset();
    record_failed_load(cause, causes, is_for_another_release(cause) ? Reach::certain : Reach::optional);
  }
}

}  // namespace elfcheck::simulate
