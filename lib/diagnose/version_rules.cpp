// Releases that load together and still do not work together.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::ObjectId;
using stack::ComponentRule;
using stack::Release;

struct Part {
  ObjectId id = loader::kNoObject;
  const ComponentRule* rule = nullptr;
  Release release;
  /// It only passes calls on to the other parts.
  bool is_front = false;
};

std::vector<Part> loaded_parts(const Analysis& analysis, const Run& run) {
  std::vector<Part> parts;
  for (const ObjectId id : run.live_objects()) {
    const std::string name = run.name_of(id);
    if (const ComponentRule* rule = analysis.recipes.component_of(name)) {
      parts.push_back({id, rule, analysis.releases->of(run.process->system().view(), run.path_of(id)).release,
                       analysis.recipes.dispatcher_of(name) != nullptr &&
                           stack::library_stem(name) == rule->libraries[0]});
    }
  }
  // A dispatcher reports the release of the first part that it loads.
  std::ranges::stable_sort(parts, {}, &Part::is_front);
  return parts;
}

std::string with_releases(const std::string& message, const Release& built, const Release& loaded) {
  std::string text = message;
  for (const auto& [name, release] :
       {std::pair("{built", built.first(3)), std::pair("{loaded", loaded.first(3))}) {
    text = replace_all(text, std::string(name) + "}", release.text());
    text = replace_all(text, std::string(name) + ",}", replace_all(release.text(), ".", ", "));
  }
  return text;
}

void check_build(const Run& run, const stack::Framework& framework, const std::vector<Part>& parts,
                 Faults& faults) {
  for (const stack::BuildSource& source : framework.recipe->built_with) {
    const Release built = framework.built(source.component);
    const auto part = std::ranges::find_if(
        parts, [&](const Part& other) { return other.rule->name == source.component && other.release; });
    if (source.message.empty() || !built || part == parts.end() ||
        (part->release[0] == built[0] && part->release[1] >= built[1])) {
      continue;
    }
    // A copy of another major version has another soname, and was loaded for something else.
    if (part->release[0] != built[0] && std::ranges::any_of(parts, [&](const Part& other) {
          return other.rule == part->rule && other.release[0] == built[0];
        })) {
      continue;
    }
    faults.push_back(make_fault(
        &run,
        {.code = "release-mismatch",
         .scenario = run.scenario_name(run.use_begins && part->id >= run.use_begins->objects),
         .message = fmt::format("{} was built with {} {} and finds {}. It loads, and then refuses to use it",
                                framework.label, source.component, built.first(3).text(),
                                part->release.first(3).text()),
         .when = "when " + source.component + " is first used",
         .object = framework.package->paths[0],
         .library = run.name_of(part->id),
         .version = built.first(3).text(),
         .program_message = with_releases(source.message, built, part->release)},
        loader::kNoObject, part->id));
  }
}

void check_parts_match(const Analysis& analysis, const Run& run, const std::vector<Part>& parts,
                       Faults& faults) {
  for (const ComponentRule& rule : analysis.recipes.components) {
    const bool is_reported = std::ranges::any_of(faults, [&](const Fault& fault) {
      return analysis.recipes.component_of(fault.finding.library) == &rule;
    });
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
      faults.push_back(make_fault(
          &run,
          {.code = "mixed-releases",
           .severity = is_certain && run.uses_gpu ? Severity::error : Severity::warning,
           .scenario =
               run.scenario_name(run.use_begins && std::max(odd->id, first->id) >= run.use_begins->objects),
           .message = fmt::format("{} is loaded in parts from two releases: {} is {} and {} is {}", rule.name,
                                  run.name_of(odd->id), odd->release.first(3).text(), run.name_of(first->id),
                                  first->release.first(3).text()),
           .when = "when " + rule.name + " is first used",
           .library = run.name_of(first->id)},
          odd->id, first->id));
    }
  }
}

/// The CUDA major version that a library was built for, as its soname or its wheel's name tells.
unsigned long cuda_major_of(const Analysis& analysis, const Run& run, const Part& part) {
  const Release in_soname = stack::release_in_file_name(run.name_of(part.id));
  if (part.rule->named_after_cuda) {
    return in_soname[0];
  }
  const stack::Owner* owner = analysis.owners->of(run.path_of(part.id));
  const std::size_t suffix = owner != nullptr ? owner->name.rfind("-cu") : std::string::npos;
  return suffix == std::string::npos ? 0 : Release(owner->name.substr(suffix + 3))[0];
}

void check_cuda_major(const Analysis& analysis, const Run& run, const std::vector<Part>& parts,
                      Faults& faults) {
  const Release built = run.frameworks.size() == 1 ? run.frameworks[0]->built("CUDA") : Release();
  for (const Part& part : parts) {
    const unsigned long major = built && part.id >= run.first_own ? cuda_major_of(analysis, run, part) : 0;
    if (major != 0 && major != built[0]) {
      const ObjectId asker = run.object(part.id).loaded_by;
      faults.push_back(
          make_fault(&run,
                     {.code = "wrong-cuda-major",
                      .severity = Severity::warning,
                      .scenario = run.scenario_name(run.use_begins && part.id >= run.use_begins->objects),
                      .message = fmt::format("{} was built for CUDA {}, and {} loads a {} for CUDA {}",
                                             run.frameworks[0]->label, built.first(2).text(),
                                             run.name_of(asker), run.name_of(part.id), major),
                      .library = run.name_of(part.id)},
                     asker, part.id));
      return;
    }
  }
}

void check_exclusive(const Analysis& analysis, const Run& run, Faults& faults) {
  std::vector<std::pair<const stack::ExclusiveRule*, ObjectId>> seen;
  for (const ObjectId id : run.live_objects()) {
    const stack::ExclusiveRule* rule = analysis.recipes.exclusive_of(run.name_of(id));
    if (rule == nullptr) {
      continue;
    }
    for (const auto& [earlier_rule, earlier] : seen) {
      const auto is_tolerant = [&](ObjectId which) {
        return any_glob_matches(rule->tolerant, stack::library_stem(run.name_of(which)));
      };
      // A pair of packages that nobody asked for is worth a warning only if it can end the process.
      if (earlier_rule != rule ||
          (run.plan->kind == Plan::Kind::import_pair && is_tolerant(id) && is_tolerant(earlier))) {
        continue;
      }
      const bool in_order = run.path_of(id) > run.path_of(earlier);
      faults.push_back(make_fault(&run,
                                  {.code = "duplicate-runtime",
                                   .severity = Severity::warning,
                                   .message = fmt::format("One process loads two {}s, {} and {}", rule->name,
                                                          run.name_of(earlier), run.name_of(id)),
                                   .evidence = {rule->consequence}},
                                  in_order ? id : earlier, in_order ? earlier : id));
      return;
    }
    seen.emplace_back(rule, id);
  }
}

}  // namespace

void add_version_faults(const Analysis& analysis, const Run& run, Faults& faults) {
  const std::vector<Part> parts = loaded_parts(analysis, run);
  // A package's plan stops short of using the GPU, so has only the dispatcher to judge by.
  if (run.plan->kind != Plan::Kind::package) {
    for (const stack::Framework* framework : run.frameworks) {
      check_build(run, *framework, parts, faults);
    }
    check_parts_match(analysis, run, parts, faults);
  }
  check_cuda_major(analysis, run, parts, faults);
  check_exclusive(analysis, run, faults);
}

}  // namespace elfcheck::diagnose
