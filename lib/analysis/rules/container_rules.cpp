// What stops a container before, or apart from, the loader: its entry point, and what it asks of the GPU
// runtime.
#include "cuda/names.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

void check_requirements(const Facts& facts, const Release& driver, Faults& faults) {
  for (const cuda::UnmetRequirement& unmet :
       cuda::unmet_requirements(facts.subject.variables, driver, facts.recipes->driver)) {
    faults.push_back({.code = Code::driver_requirement,
                      // Only the runtime's legacy mode checks it, and that is no longer the default.
                      .evidence = {.reach = Reach::conditional},
                      .scenario = kContainerStart,
                      .object = unmet.variable,
                      .details = unmet});
  }
}

void check_entry_point(const Facts& facts, Faults& faults) {
  if (const auto failure = container::follow_command(facts.view(), {.command = {facts.subject.entry_command},
                                                                    .variables = facts.subject.variables,
                                                                    .mounted = cuda::mounted_programs(),
                                                                    .only_start = true})
                               .failure) {
    faults.push_back(
        {.code = Code::entry_point,
         .evidence = {.reach = facts.subject.entry_may_start ? Reach::conditional : Reach::certain},
         .scenario = kContainerStart,
         .object = failure->script.empty() ? failure->program : failure->script,
         .details = *failure});
  }
}

void check_compat_driver(const Facts& facts, const Release& driver, Faults& faults) {
  const auto compat = cuda::find_compat_driver(facts.view(), facts.store(), facts.recipes->driver,
                                               facts::entries_of(facts.subject.variable("LD_LIBRARY_PATH")),
                                               facts.subject.variables.contains(cuda::kApptainerVariable));
  if (compat && compat->release.first(driver.size()) != driver &&
      (compat->release >= driver || !compat->forced_by.empty())) {
    Effect effect =
        compat->supports(driver) || compat->forced_by.empty() ? Effect::none : Effect::may_misbehave;
    if (compat->supports(driver) && compat->release[0] > driver[0] &&
        std::ranges::any_of(facts.gpus, &cuda::Gpu::is_geforce)) {
      effect = Effect::stops;
    }
    faults.push_back({.code = Code::compat_driver,
                      .evidence = {effect},
                      .scenario = kContainerStart,
                      .object = compat->path,
                      .details = *compat});
  }
}

// A build under the GPU runtime leaves the mount points of that machine's driver behind.
void check_empty_drivers(const Facts& facts, Faults& faults) {
  std::vector<std::string> empty;
  for (const auto& [name, paths] : facts.catalog->by_name()) {
    if (!any_glob_matches(facts.recipes->driver.libraries, name)) {
      continue;
    }
    for (const std::string& path : paths) {
      if (const auto node = facts.view().resolve(path);
          node && node->status.type == FileType::regular && node->status.size == 0) {
        add_once(empty, node->real_path);
      }
    }
  }
  if (!empty.empty()) {
    faults.push_back({.code = Code::empty_driver_file,
                      .scenario = kContainerStart,
                      .object = empty[0],
                      .details = EmptyDriverFiles{empty}});
  }
}

}  // namespace

void add_container_faults(const Facts& facts, Faults& faults) {
  if (!facts.is_image()) {
    return;
  }
  const Release driver(facts.options.driver);
  if (driver) {
    check_requirements(facts, driver, faults);
  }
  if (const std::string& user = facts.subject.unknown_user; !user.empty()) {
    faults.push_back({.code = Code::entry_point,
                      .scenario = kContainerStart,
                      .object = "/etc/passwd",
                      .details = UnknownUser{user}});
  }
  if (const std::optional<shell::Stop>& stop = facts.subject.stop) {
    faults.push_back({.code = Code::entry_point,
                      .evidence = {.reach = stop->is_certain ? Reach::certain : Reach::conditional},
                      .scenario = kContainerStart,
                      .object = stop->file,
                      .details = *stop});
  }
  if (!facts.subject.entry_command.empty()) {
    check_entry_point(facts, faults);
  }
  if (driver) {
    check_compat_driver(facts, driver, faults);
  }
  check_empty_drivers(facts, faults);
}

}  // namespace elfcheck::rules
