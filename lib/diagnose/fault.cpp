#include "diagnose/fault.hpp"

#include <fmt/core.h>

namespace elfcheck::diagnose {
namespace {

/// Each package of a pair loads on its own, so a failure is one of order, and the rest is reported already.
void keep_what_order_causes(const Run& run, Faults& faults) {
  std::erase_if(faults, [](const Fault& fault) {
    return fault.finding.severity != Severity::error && fault.finding.code != "duplicate-runtime";
  });
  for (Fault& fault : faults) {
    if (Finding& finding = fault.finding; finding.severity == Severity::error) {
      finding.code = "import-order";
      finding.severity = Severity::warning;
      finding.message = fmt::format("If {} is imported before {}: {}", run.plan->modules[0],
                                    run.plan->modules[1], finding.message);
    }
  }
}

}  // namespace

Fault make_fault(const Run* run, Finding finding, loader::ObjectId object, loader::ObjectId provider) {
  if (object != loader::kNoObject) {
    finding.object = run->path_of(object);
  }
  if (provider != loader::kNoObject) {
    finding.provider = run->path_of(provider);
  }
  if (run != nullptr && finding.scenario.empty()) {
    finding.scenario = run->plan->name;
  }
  std::string key =
      join({finding.code, finding.object, finding.provider.empty() ? finding.library : finding.provider},
           std::string_view("\0", 1));
  return {.finding = std::move(finding),
          .run = run,
          .object = object,
          .provider = provider,
          .key = std::move(key)};
}

Faults faults_of(const Analysis& analysis, const Run& run) {
  Faults faults;
  if (!run.process) {
    faults.push_back(make_fault(&run, {.code = "not-analysed",
                                       .severity = Severity::note,
                                       .message = run.skipped,
                                       .object = run.plan->path}));
    return faults;
  }
  if (run.process->is_static()) {
    faults.push_back(
        make_fault(&run, {.code = "static-program",
                          .severity = Severity::note,
                          .message = run.plan->path + " is a static program, so nothing is loaded for it",
                          .object = run.plan->path}));
    return faults;
  }
  add_load_faults(analysis, run, faults);
  if (!run.stopped) {
    add_version_faults(analysis, run, faults);
    add_driver_faults(analysis, run, faults);
    add_declared_library_faults(run, faults);
  }
  add_install_faults(analysis, run, faults);
  if (run.plan->kind == Plan::Kind::import_pair) {
    keep_what_order_causes(run, faults);
  }
  return faults;
}

std::string chosen_path(const loader::Search& search) {
  const bool found = !search.attempts.empty() && search.attempts.back().via != loader::Via::assumed &&
                     search.attempts.back().outcome == loader::Attempt::Outcome::chosen;
  return found ? search.attempts.back().path : std::string();
}

}  // namespace elfcheck::diagnose
