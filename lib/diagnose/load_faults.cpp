// Turns the loader's problems into findings: one for each cause, as severe as the step that met it.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::Problem;
using Kind = Problem::Kind;
using Group = std::vector<const Problem*>;

const char* code_of(Kind kind) {
  switch (kind) {
    case Kind::library_not_found:
      return "library-not-found";
    case Kind::bad_library:
      return "bad-library";
    case Kind::damaged_file:
      return "damaged-file";
    case Kind::interpreter_not_found:
      return "interpreter-not-found";
    case Kind::version_not_found:
      return "version-not-found";
    case Kind::undefined_symbol:
      return "undefined-symbol";
    case Kind::static_tls:
      return "static-tls";
    case Kind::executable_stack:
      return "executable-stack";
    case Kind::isa_level:
      return "isa-level";
    case Kind::assertion:
      return "loader-assertion";
    case Kind::preload_ignored:
      return "preload-ignored";
    case Kind::no_version_information:
      return "no-version-information";
    default:
      return "loader-warning";
  }
}

std::string describe_group(const Run& run, const Group& group) {
  const Problem& first = *group[0];
  const std::string object = run.name_of(first.object);
  const std::string provider = first.provider == kNoObject ? first.library : run.name_of(first.provider);
  const std::string symbols = group.size() == 1 ? "a symbol" : fmt::format("{} symbols", group.size());
  const std::string file = first.path.empty() ? object : first.path;
  switch (first.kind) {
    case Kind::library_not_found:
      return fmt::format("{} needs {}, which the loader does not find", object, first.library);
    case Kind::bad_library:
      return fmt::format("The loader refuses {}: {}", file, first.reason);
    case Kind::damaged_file:
      return fmt::format("{} is damaged: {}", file, first.reason);
    case Kind::interpreter_not_found:
      return fmt::format("{} cannot start, as its loader {} is missing", object,
                         first.library.empty() ? first.path : first.library);
    case Kind::version_not_found:
      return fmt::format("{} needs version {} of {}, and the copy that is loaded lacks it", object,
                         first.version, provider);
    case Kind::undefined_symbol:
      return first.provider == kNoObject
                 ? fmt::format("{} needs {} that nothing loaded defines", object, symbols)
                 : fmt::format("{} needs {} that the loaded {} lacks", object, symbols, provider);
    case Kind::static_tls:
      return fmt::format("{} needs static thread-local storage, and too little is left", provider);
    case Kind::executable_stack:
      return fmt::format("{} wants an executable stack, which this loader refuses", file);
    case Kind::isa_level:
      return fmt::format("{} needs a newer CPU", file);
    case Kind::assertion:
      return fmt::format("The loader aborts on {}", object);
    case Kind::preload_ignored:
      return fmt::format("{} cannot be preloaded, and is ignored", first.library);
    case Kind::no_version_information:
      return fmt::format("{} was linked against a {} with symbol versions, and the loaded one has none",
                         object, provider);
    default:
      return fmt::format("The loader warns about {}", object);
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

/// The most that a problem can mean for a file that was loaded out of its usual setting; nothing if it is to
/// be expected there.
std::optional<Severity> ceiling_for(const Analysis& analysis, const Run& run, const Problem& problem) {
  const Plan& plan = *run.plan;
  const bool is_missing = problem.kind == Kind::library_not_found;
  const auto is_elsewhere = [&] {
    return !analysis.catalog.copies_of(analysis.view(), problem.library).empty();
  };
  if (is_missing && ((plan.python != nullptr && plan.python->lacks_requirements) ||
                     (plan.role == Plan::Role::helper_program && is_elsewhere()))) {
    return Severity::warning;
  }
  if (plan.kind != Plan::Kind::library) {
    return Severity::error;
  }
  // These strike only a dlopen, and the library may be meant to be linked.
  const bool is_dlopen_only = problem.kind == Kind::static_tls || problem.kind == Kind::executable_stack ||
                              contains(problem.reason, "dlopen()");
  if (plan.role == Plan::Role::named || plan.role == Plan::Role::folder_library) {
    return is_dlopen_only ? Severity::warning : Severity::error;
  }
  const bool is_hosts_symbol = problem.kind == Kind::undefined_symbol && problem.library.empty();
  if (is_dlopen_only || is_hosts_symbol ||
      (is_missing && plan.role == Plan::Role::plug_in && is_elsewhere())) {
    return std::nullopt;
  }
  return plan.role == Plan::Role::plug_in ? Severity::warning : Severity::error;
}

Fault fault_for(const Run& run, const Event& event, const Group& group, Severity severity) {
  const Problem& first = *group[0];
  const bool is_optional = event.stakes.optional_module && first.fatal;
  Finding finding{.code = is_optional ? "optional-module" : code_of(first.kind),
                  .severity = severity,
                  .scenario = run.scenario_name(event.on_use),
                  .message = describe_group(run, group),
                  .when = event.stakes.when,
                  .library = first.library,
                  .symbol = first.symbol,
                  .version = first.version,
                  .loader_message = first.message};
  if (!first.path.empty() && first.kind != Kind::interpreter_not_found) {
    finding.provider = run.process->system().view().tidy(first.path);
  }
  if (&first == event.step.first_failure()) {
    finding.program_message = event.stakes.program_message;
    finding.evidence = event.stakes.evidence;
  }
  std::vector<std::string> versions;
  for (const Problem* problem : group) {
    if (!problem->symbol.empty()) {
      finding.symbols.push_back({.name = problem->symbol, .version = problem->version});
    } else if (problem->version != first.version) {
      add_once(versions, problem->version);
    }
  }
  if (!versions.empty() && first.kind == Kind::version_not_found) {
    finding.evidence.push_back("It also lacks " + join(versions, ", ") + ".");
  }
  if (is_optional) {
    finding.message = "An optional module cannot load: " + finding.message;
  } else if (event.on_use && first.fatal && run.plan->python != nullptr) {
    finding.message += fmt::format(". It strikes {}, not at import", finding.when);
  }
  Fault fault = make_fault(&run, std::move(finding), first.object, first.provider);
  fault.search = first.search;
  fault.request = event.request;
  fault.is_load_failure = first.fatal;
  return fault;
}

void add_event(const Analysis& analysis, const Run& run, const Event& event, Faults& faults) {
  std::optional<std::size_t> first_missing;
  std::vector<std::string> also_missing;
  for (const Group& group : group_by_cause(event.step.problems)) {
    const Problem& first = *group[0];
    const std::optional<Severity> ceiling = ceiling_for(analysis, run, first);
    const bool is_missing = first.kind == Kind::library_not_found;
    if (!ceiling) {
      continue;
    }
    if (is_missing && first_missing && event.stakes.is_import) {
      if (first.library != faults[*first_missing].finding.library) {
        add_once(also_missing, first.library);
      }
      continue;
    }
    if (is_missing) {
      first_missing = faults.size();
    }
    faults.push_back(fault_for(
        run, event, group,
        std::min({*ceiling, event.stakes.severity, first.fatal ? Severity::error : Severity::warning})));
    if (event.stakes.optional_module) {
      return;
    }
  }
  if (!also_missing.empty()) {
    faults[*first_missing].finding.evidence.push_back("Also not found: " + join(also_missing, ", ") + ".");
  }
}

/// A container gets the driver's video libraries only on request.
void add_unmounted_drivers(const Analysis& analysis, const Run& run, Faults& faults) {
  const std::string capabilities = analysis.subject.variable("NVIDIA_DRIVER_CAPABILITIES");
  if (analysis.subject.place != Subject::Place::image || contains(capabilities, "video") ||
      contains(capabilities, "all")) {
    return;
  }
  for (const loader::LoadedObject& object : run.process->objects()) {
    if (object.via == loader::Via::assumed &&
        any_glob_matches(analysis.recipes.driver.video_libraries, object.name)) {
      const std::string wanted = (capabilities.empty() ? "compute,utility" : capabilities) + ",video";
      Finding finding{.code = "driver-not-mounted",
                      .severity = Severity::warning,
                      .message = fmt::format("{} needs {}, which the GPU runtime mounts only if "
                                             "NVIDIA_DRIVER_CAPABILITIES includes video",
                                             run.name_of(object.loaded_by), object.name),
                      .library = object.name};
      finding.fixes.push_back({.description = "Set NVIDIA_DRIVER_CAPABILITIES to " + wanted + "."});
      faults.push_back(make_fault(&run, std::move(finding), object.loaded_by));
    }
  }
}

}  // namespace

void add_load_faults(const Analysis& analysis, const Run& run, Faults& faults) {
  for (const Event& event : run.events) {
    add_event(analysis, run, event, faults);
  }
  if (run.stopped) {
    return;
  }
  Event calls{.step = {.problems = run.process->failing_lazy_calls(run.first_own)},
              .stakes = {.severity = Severity::warning, .when = "when the function is first called"}};
  // A library that has failed a dlopen already is not blamed again for the calls that it would fail.
  std::erase_if(calls.step.problems, [&](const Problem& problem) {
    return std::ranges::any_of(faults, [&](const Fault& fault) {
      return fault.is_load_failure && fault.provider == problem.object;
    });
  });
  const std::size_t first_call = faults.size();
  add_event(analysis, run, calls, faults);
  for (std::size_t i = first_call; i < faults.size(); ++i) {
    faults[i].finding.message += ". It loads, and fails when it calls one";
    faults[i].is_load_failure = true;
  }
  add_unmounted_drivers(analysis, run, faults);
}

}  // namespace elfcheck::diagnose
