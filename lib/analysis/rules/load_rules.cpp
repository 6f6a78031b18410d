// Turns the loader's problems into faults: one for each cause.

#include <algorithm>
#include <map>
#include <tuple>

#include <elf.h>

#include "rules/fault.hpp"
#include "rules/load_evidence.hpp"

namespace elfcheck::rules {
namespace {

using loader::kNoObject;
using loader::Problem;
using Kind = Problem::Kind;
using Group = std::vector<const Problem*>;

Code code_of(Kind kind) {
  switch (kind) {
    case Kind::library_not_found:
      return Code::library_not_found;
    case Kind::bad_library:
      return Code::bad_library;
    case Kind::damaged_file:
      return Code::damaged_file;
    case Kind::interpreter_not_found:
    case Kind::interpreter_is_stub:
      return Code::interpreter_not_found;
    case Kind::version_not_found:
      return Code::version_not_found;
    case Kind::undefined_symbol:
      return Code::undefined_symbol;
    case Kind::static_tls:
      return Code::static_tls;
    case Kind::executable_stack:
      return Code::executable_stack;
    case Kind::isa_level:
      return Code::isa_level;
    case Kind::assertion:
      return Code::loader_assertion;
    case Kind::preload_ignored:
      return Code::preload_ignored;
    case Kind::no_version_information:
      return Code::no_version_information;
    default:
      return Code::loader_warning;
  }
}

/// In the order of each group's first problem.
std::vector<Group> group_by_cause(const std::vector<Problem>& problems) {
  std::vector<Group> groups;
  std::map<std::tuple<Kind, bool, loader::ObjectId, loader::ObjectId, std::string>, std::size_t> positions;
  for (const Problem& problem : problems) {
    const std::string library = problem.provider == kNoObject ? problem.library + problem.path : "";
    const auto [position, is_new] = positions.try_emplace(
        {problem.kind, problem.fatal, problem.object, problem.provider, library}, groups.size());
    if (is_new) {
      groups.emplace_back();
    }
    groups[position->second].push_back(&problem);
  }
  return groups;
}

Fault fault_for(const Run& run, const simulate::Event* event, const Group& group) {
  const Problem& first = *group[0];
  LoadProblem details{first, event, event != nullptr && &first == event->result.first_failure()};
  Fault fault{.code = code_of(first.kind),
              .evidence = evidence_for(run, event, first),
              .library = first.library,
              .version = first.version,
              .object_id = first.object,
              .provider_id = first.provider};
  if (!first.path.empty() && first.kind != Kind::interpreter_not_found) {
    fault.provider = run.view().tidy(first.path);
  }
  for (const Problem* problem : group) {
    if (!problem->symbol.empty()) {
      fault.symbols.push_back({.name = problem->symbol, .version = problem->version});
    } else if (problem->version != first.version && first.kind == Kind::version_not_found) {
      add_once(details.other_versions, problem->version);
    }
  }
  if (details.comes_first) {
    details.other_libraries = event->other_candidates;
    // The loader takes ctypes for the asker, and ctypes only passes the request on.
    if (event->is_named_in_source && !event->site.file.empty() && event->result.root == kNoObject) {
      details.is_sources_own = true;
      fault.object = event->site.file;
      fault.object_id = kNoObject;
    }
  }
  fault.details = std::move(details);
  return in_run(run, std::move(fault), event != nullptr && event->on_use);
}

void add_problems(const Run& run, const simulate::Event* event, const std::vector<Problem>& problems,
                  Faults& faults) {
  for (const Group& group : group_by_cause(problems)) {
    faults.push_back(fault_for(run, event, group));
    // One reason is enough for a module that nothing needs.
    if (event != nullptr && event->step.reach == Reach::optional) {
      if (group[0]->fatal && !event->is_assumed_preloaded) {
        faults.back().shown_as = Code::optional_module;
      }
      return;
    }
  }
}

/// A container gets each group of the driver's libraries only on request.
void add_unmounted_drivers(const Facts& facts, const Run& run, Faults& faults) {
  if (!facts.is_image()) {
    return;
  }
  for (const loader::LoadedObject& object : run.process->objects()) {
    if (object.via == loader::Via::assumed &&
        !cuda::lacking_capability(facts.subject.variables, facts.recipes->driver, object.name).empty()) {
      faults.push_back(in_run(
          run, {.code = Code::driver_not_mounted, .library = object.name, .object_id = object.loaded_by}));
    }
  }
}

}  // namespace

void add_load_faults(const Facts& facts, const Run& run, Faults& faults) {
  for (const simulate::Event& event : run.events) {
    add_problems(run, &event, event.result.problems, faults);
    if (const std::optional<simulate::MissingModule>& missing = event.missing_module) {
      const bool is_optional = event.step.reach == Reach::optional;
      faults.push_back(
          in_run(run, {.code = missing->is_foreign ? Code::other_python : Code::module_not_found,
                       .evidence = {Effect::stops, event.step.reach},
                       .shown_as = is_optional ? std::optional(Code::optional_module) : std::nullopt,
                       .object = missing->file.empty() ? event.site.file : missing->file,
                       .library = missing->name,
                       .details = ModuleNotFound{&event}}));
    }
  }
  if (run.stopped || run.plan.then_possible_calls) {
    return;
  }
  std::vector<Problem> calls = run.process->failing_lazy_calls(run.first_own);
  // A library that has failed a dlopen already is not blamed again for the calls that it would fail.
  std::erase_if(calls, [&](const Problem& problem) {
    return std::ranges::any_of(faults, [&](const Fault& fault) {
      return fault.is_load_failure() && fault.provider_id == problem.object;
    });
  });
  add_problems(run, nullptr, calls, faults);
  add_unmounted_drivers(facts, run, faults);
}

}  // namespace elfcheck::rules
