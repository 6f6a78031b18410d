// What one Python package needs of another and does not get.
#include <algorithm>

#include "facts/packages.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

Code code_for(python::LinkError::Kind kind) {
  switch (kind) {
    case python::LinkError::Kind::module:
      return Code::module_not_found;
    case python::LinkError::Kind::name:
      return Code::name_not_found;
    case python::LinkError::Kind::parameter:
      return Code::parameter_not_found;
    case python::LinkError::Kind::version:
      return Code::version_refused;
    case python::LinkError::Kind::numpy:
      break;
  }
  return Code::numpy_mismatch;
}

/// Whoever installed the package without that extra may have no use for this module.
bool lacks_only_an_extra(const Facts& facts, const python::LinkError& error) {
  const std::vector<facts::Unmet> unmet = facts::absent_providers(facts, error.user.file, error.module);
  return error.kind == python::LinkError::Kind::module && !unmet.empty() &&
         std::ranges::all_of(unmet, &facts::Unmet::is_optional);
}

}  // namespace

void add_link_faults(const Facts& facts, const Run& run, Faults& faults) {
  for (const simulate::Event& event : run.events) {
    if (!event.link_error) {
      continue;
    }
    const python::LinkError& error = *event.link_error;
    Fault fault{.code = code_for(error.kind),
                .evidence = {.reach = event.step.reach, .gap = event.gap},
                .object = error.user.file,
                .library = error.module,
                .provider = error.provider,
                .details = Unlinked{&event, &error}};
    if (!run.plan.is_asked_for() && lacks_only_an_extra(facts, error)) {
      fault.evidence.reach = Reach::optional;
    } else if (error.kind == python::LinkError::Kind::module &&
               !run.plan.python->missing_requirements.empty()) {
      fault.evidence.guess = Guess::absent_requirement;
    }
    faults.push_back(in_run(run, std::move(fault)));
  }
}

}  // namespace elfcheck::rules
