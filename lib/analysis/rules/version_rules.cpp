// Releases that load together and still do not work together.

#include <algorithm>

#include "cuda/names.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using loader::ObjectId;
using recipes::ComponentRule;

struct Part {
  ObjectId id = loader::kNoObject;
  const ComponentRule* rule = nullptr;
  Release release;
  /// It only passes calls on to the other parts.
  bool is_front = false;
};

std::vector<Part> loaded_parts(const Facts& facts, const Run& run) {
  std::vector<Part> parts;
  for (const ObjectId id : run.live_objects()) {
    const std::string name = run.name_of(id);
    if (const ComponentRule* rule = facts.recipes->component_of(name)) {
      parts.push_back(
          {id, rule, facts.releases->of(run.view(), run.path_of(id)).release,
           facts.recipes->dispatcher_of(name) != nullptr && library_stem(name) == rule->libraries[0]});
    }
  }
  // A dispatcher reports the release of the first part that it loads.
  std::ranges::stable_sort(parts, {}, &Part::is_front);
  return parts;
}

void check_build(const Run& run, const recipes::Framework& framework, const std::vector<Part>& parts,
                 Faults& faults) {
  for (const recipes::BuildSource& source : framework.recipe->built_with) {
    const Release built = framework.built(source.component);
    const auto part = std::ranges::find_if(
        parts, [&](const Part& other) { return other.rule->name == source.component && other.release; });
    if (source.message.empty() || run.facts->subject.find_variable(source.skipped_by) == "1" || !built ||
        part == parts.end() || (part->release[0] == built[0] && part->release[1] >= built[1])) {
      continue;
    }
    // A copy of another major version has another soname, and was loaded for something else.
    if (part->release[0] != built[0] && std::ranges::any_of(parts, [&](const Part& other) {
          return other.rule == part->rule && other.release[0] == built[0];
        })) {
      continue;
    }
    faults.push_back(in_run(run,
                            {.code = Code::release_mismatch,
                             .object = framework.package->paths[0],
                             .library = run.name_of(part->id),
                             .version = built.first(3).text(),
                             .provider_id = part->id,
                             .details = ReleaseMismatch{&framework, &source, part->release}},
                            run.is_loaded_on_use(part->id)));
  }
}

void check_parts_match(const Facts& facts, const Run& run, const std::vector<Part>& parts, Faults& faults) {
  for (const ComponentRule& rule : facts.recipes->components) {
    const bool is_reported = std::ranges::any_of(
        faults, [&](const Fault& fault) { return facts.recipes->component_of(fault.library) == &rule; });
    if (!rule.parts_must_match || is_reported) {
      continue;
    }
    const Part* first = nullptr;
    const Part* odd = nullptr;
    bool is_certain = false;
    for (const Part& part : parts) {
      if (part.rule != &rule || !part.release || (first != nullptr && part.release[0] != first->release[0])) {
        continue;
      }
      first = first == nullptr ? &part : first;
      const bool differs_in_minor = !part.is_front && part.release[1] != first->release[1];
      if (part.release.first(3) != first->release.first(3) &&
          (odd == nullptr || (differs_in_minor && !is_certain))) {
        odd = &part;
        is_certain = differs_in_minor;
      }
    }
    if (odd != nullptr) {
      faults.push_back(in_run(run,
                              {.code = Code::mixed_releases,
                               .evidence = {is_certain ? Effect::stops : Effect::may_misbehave,
                                            run.uses_gpu ? Reach::certain : Reach::conditional},
                               .library = run.name_of(first->id),
                               .object_id = odd->id,
                               .provider_id = first->id,
                               .details = TwoReleases{odd->release, first->release}},
                              run.is_loaded_on_use(std::max(odd->id, first->id))));
    }
  }
}

/// The CUDA major version that a library was built for, as its soname or its wheel's name tells.
unsigned long cuda_major_of(const Facts& facts, const Run& run, const Part& part) {
  const Release in_soname = release_in_file_name(run.name_of(part.id));
  if (part.rule->named_after_cuda) {
    return in_soname[0];
  }
  const installed::Owner* owner = facts.owners->of(run.path_of(part.id));
  const std::size_t suffix = owner != nullptr ? owner->name.rfind(cuda::kWheelSuffix) : std::string::npos;
  return suffix == std::string::npos ? 0 : Release(owner->name.substr(suffix + cuda::kWheelSuffix.size()))[0];
}

/// Source that chooses among releases by name may have been cut short before it came to the right one.
std::optional<gaps::Gap> gap_over_choice(const Run& run, ObjectId id) {
  const auto gap = std::ranges::find_if(run.gaps, &gaps::Gap::cuts_short);
  const bool is_opened_by_source = std::ranges::any_of(run.calls, [&](const simulate::Call& call) {
    return call.origin == simulate::Origin::python && call.path == run.path_of(id);
  });
  if (gap == run.gaps.end() || !is_opened_by_source) {
    return std::nullopt;
  }
  return *gap;
}

void check_cuda_major(const Facts& facts, const Run& run, const std::vector<Part>& parts, Faults& faults) {
  const Release built = run.frameworks.size() == 1 ? run.frameworks[0]->cuda() : Release();
  for (const Part& part : parts) {
    const unsigned long major = built && part.id >= run.first_own ? cuda_major_of(facts, run, part) : 0;
    if (major != 0 && major != built[0]) {
      faults.push_back(in_run(run,
                              {.code = Code::wrong_cuda_major,
                               .evidence = {.gap = gap_over_choice(run, part.id)},
                               .library = run.name_of(part.id),
                               .object_id = run.object(part.id).loaded_by,
                               .provider_id = part.id,
                               .details = WrongCudaMajor{major}},
                              run.is_loaded_on_use(part.id)));
      return;
    }
  }
}

void check_exclusive(const Facts& facts, const Run& run, Faults& faults) {
  std::vector<std::pair<const recipes::ExclusiveRule*, ObjectId>> seen;
  for (const ObjectId id : run.live_objects()) {
    const recipes::ExclusiveRule* rule = facts.recipes->exclusive_of(run.name_of(id));
    if (rule == nullptr) {
      continue;
    }
    for (const auto& [earlier_rule, earlier] : seen) {
      const auto is_tolerant = [&](ObjectId which) {
        return any_glob_matches(rule->tolerant, library_stem(run.name_of(which)));
      };
      // A pair of packages that nobody asked for is worth a warning only if it can end the process.
      if (earlier_rule != rule ||
          (run.plan.kind == Plan::Kind::import_pair && is_tolerant(id) && is_tolerant(earlier))) {
        continue;
      }
      const bool in_order = run.path_of(id) > run.path_of(earlier);
      faults.push_back(in_run(run, {.code = Code::duplicate_runtime,
                                    .object_id = in_order ? id : earlier,
                                    .provider_id = in_order ? earlier : id}));
      return;
    }
    seen.emplace_back(rule, id);
  }
}

}  // namespace

void add_version_faults(const Facts& facts, const Run& run, Faults& faults) {
  const std::vector<Part> parts = loaded_parts(facts, run);
  // A package's plan stops short of using the GPU, so has only the dispatcher to judge by.
  if (run.plan.kind != Plan::Kind::package) {
    for (const recipes::Framework* framework : run.frameworks) {
      check_build(run, *framework, parts, faults);
    }
    check_parts_match(facts, run, parts, faults);
  }
  check_cuda_major(facts, run, parts, faults);
  check_exclusive(facts, run, faults);
}

}  // namespace elfcheck::rules
