// A library that is linked against another package's, in a release that its own package's exact pin excludes.
// All its symbols may bind, and the layout of what they take may still differ.
#include <algorithm>
#include <set>

#include "rules/fault.hpp"

namespace elfcheck::rules {

void add_pin_faults(const Facts& facts, const Run& run, Faults& faults) {
  if (run.plan.python == nullptr) {
    return;
  }
  const auto distribution_of = [&](const std::string& path) {
    const installed::Owner* owner = path.empty() ? nullptr : facts.owners->of(path);
    return owner != nullptr ? owner->distribution : nullptr;
  };
  std::set<std::pair<const installed::Distribution*, const installed::Distribution*>> seen;
  // Another finding about the same two has said more.
  for (const Fault& fault : faults) {
    if (fault.severity() != Severity::note) {
      seen.emplace(distribution_of(fault.object), distribution_of(fault.provider));
    }
  }
  for (const loader::Search& search : run.process->searches()) {
    if (search.cause != loader::Search::Cause::needed || search.requester < run.first_own ||
        search.result == loader::kNoObject || run.object(search.requester).rolled_back ||
        run.object(search.result).step == 0) {
      continue;
    }
    const installed::Distribution* user = distribution_of(run.object(search.requester).path);
    const installed::Distribution* provider = distribution_of(run.object(search.result).path);
    // NVIDIA's libraries keep their interfaces within a soname, and have rules of their own.
    if (user == nullptr || provider == nullptr || user == provider || seen.contains({user, nullptr}) ||
        !seen.emplace(user, provider).second || facts.recipes->component_of(search.name) != nullptr) {
      continue;
    }
    for (facts::Unmet& unmet : facts::unmet_requirements(facts, {user})) {
      const std::string& range = unmet.requirement.range;
      if (unmet.wanted_by.distribution == user && unmet.found.distribution == provider &&
          !unmet.is_optional && range.starts_with("==") && !contains(range, "*")) {
        faults.push_back(in_run(run, {.code = Code::broken_pin,
                                      .library = search.name,
                                      .object_id = search.requester,
                                      .provider_id = search.result,
                                      .details = std::move(unmet)}));
        break;
      }
    }
  }
}

}  // namespace elfcheck::rules
