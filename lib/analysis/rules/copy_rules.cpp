// Copies of libraries that load, and are still likely to be the wrong ones.
#include <algorithm>

#include "fs/path.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using loader::ObjectId;

/// Only a path can bring the second, since a name would have been answered by the first.
void check_sonames(const Run& run, Faults& faults) {
  StringMap<ObjectId> first_with;
  for (const ObjectId id : run.live_objects()) {
    const std::string soname = run.object(id).file->dynamic.soname.value_or("");
    // Modules and plug-ins often share a soname that nothing asks for.
    if (!soname.starts_with("lib") || !fs::name_of(run.object(id).path).starts_with(library_stem(soname))) {
      continue;
    }
    const ObjectId first = first_with.try_emplace(soname, id).first->second;
    // No real program need open it by its path, as is done here to check it.
    const bool is_opened_alone =
        run.plan.kind == Plan::Kind::library && run.object(id).file == run.facts->file(run.plan.path);
    if (first != id && !is_opened_alone && id >= run.first_own &&
        run.object(first).via != loader::Via::path) {
      faults.push_back(in_run(
          run, {.code = Code::duplicate_soname, .library = soname, .object_id = id, .provider_id = first},
          run.is_loaded_on_use(id)));
      return;
    }
  }
}

void check_outside(const Facts& facts, const Run& run, Faults& faults) {
  const python::Environment& environment = run.plan.python->environment;
  if (facts.is_image() || environment.prefix.empty() || environment.prefix == "/usr" ||
      environment.prefix == "/usr/local") {
    return;
  }
  for (const ObjectId id : run.live_objects()) {
    const std::string path = run.path_of(id);
    const auto holds_it = [&](const std::string& folder) {
      return fs::is_within(path, folder) || fs::is_within(path, run.view().real_path(folder));
    };
    if (facts.recipes->component_of(run.name_of(id)) != nullptr && !holds_it(environment.prefix) &&
        std::ranges::none_of(environment.site_folders, holds_it)) {
      faults.push_back(in_run(run,
                              {.code = Code::outside_library,
                               .object = environment.path,
                               .library = run.name_of(id),
                               .provider_id = id},
                              run.is_loaded_on_use(id)));
      return;
    }
  }
}

}  // namespace

void add_copy_faults(const Facts& facts, const Run& run, Faults& faults) {
  // A package's plan opens files that its code may never open together.
  if (run.plan.kind != Plan::Kind::package) {
    check_sonames(run, faults);
  }
  if (run.plan.python != nullptr && std::ranges::none_of(faults, &Fault::ends_scenario)) {
    check_outside(facts, run, faults);
  }
}

}  // namespace elfcheck::rules
