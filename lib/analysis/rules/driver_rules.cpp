// The NVIDIA driver against the CUDA runtime that a process loads.

#include "cuda/names.hpp"
#include "cuda/static_runtime.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using loader::kNoObject;
using loader::ObjectId;

void check_stub(const Facts& facts, const Run& run, Faults& faults) {
  const ObjectId driver = run.find_loaded(facts.recipes->driver.library);
  if (driver == kNoObject || driver < run.first_own || run.object(driver).file == facts.file(run.plan.path) ||
      !facts.releases->is_stub_driver(run.view(), run.path_of(driver))) {
    return;
  }
  // In a container, the runtime's own copy competes with one in the system's folders.
  const loader::Via via = run.object(driver).via;
  const bool may_lose =
      facts.is_image() && (via == loader::Via::cache || via == loader::Via::default_directory);
  faults.push_back(
      in_run(run,
             {.code = Code::stub_driver,
              .evidence = {Effect::stops, run.uses_gpu && !may_lose ? Reach::certain : Reach::conditional},
              .library = facts.recipes->driver.library,
              .provider_id = driver},
             run.is_loaded_on_use(driver)));
}

/// The runtime mounts the machine's driver in the system's library folder, where ldconfig prefers the newest.
void check_own_driver(const Facts& facts, const Run& run, Faults& faults) {
  const ObjectId id = facts.is_image() ? run.find_loaded(facts.recipes->driver.library) : kNoObject;
  const std::string path = id == kNoObject || id < run.first_own ? "" : run.path_of(id);
  if (!path.starts_with('/') || run.object(id).loaded_by == kNoObject || contains(path, "compat") ||
      facts.releases->is_stub_driver(run.view(), path)) {
    return;
  }
  const Release own = facts.releases->of(run.view(), path).release;
  const Release given(facts.options.driver);
  const loader::Via via = run.object(id).via;
  const bool is_beside_mount =
      (via == loader::Via::cache || via == loader::Via::default_directory) &&
      any_glob_matches({"*/lib/*-linux-gnu/libcuda.so.1", "*/usr/lib64/libcuda.so.1"}, path);
  if (cuda::is_real_driver(own) &&
      (!given || (is_beside_mount ? own.first(given.size()) > given : own.first(given.size()) != given))) {
    faults.push_back(in_run(run,
                            {.code = Code::own_driver,
                             .library = facts.recipes->driver.library,
                             .version = own.text(),
                             .provider_id = id},
                            run.is_loaded_on_use(id)));
  }
}

Release runtime_release(const Facts& facts, const Run& run, ObjectId runtime) {
  if (runtime != kNoObject) {
    const Release known = facts.releases->of(run.view(), run.path_of(runtime)).release;
    const Release in_soname = release_in_file_name(run.name_of(runtime));
    if (known && known[0] == in_soname[0]) {
      return known.first(2);
    }
  }
  for (const recipes::Framework* framework : run.frameworks) {
    if (const Release built = framework->cuda(); built && !framework->cpu_only && run.uses_gpu) {
      return built.first(2);
    }
  }
  return runtime == kNoObject ? Release() : release_in_file_name(run.name_of(runtime)).first(2);
}

/// A driver given as a branch alone, such as 525, stands for any release of it.
bool is_below(const Release& driver, const Release& least) {
  return least && driver < least.first(driver.size());
}

/// For one of NVIDIA's libraries whose code was not kept.
Release cuda_by_name(const Facts& facts, const std::string& soname) {
  const recipes::ComponentRule* rule = facts.recipes->component_of(soname);
  return rule != nullptr && rule->named_after_cuda ? release_in_file_name(soname).first(1) : Release();
}

void check_driver_version(const Facts& facts, const Run& run, Faults& faults) {
  const ObjectId runtime = run.find_loaded(cuda::kRuntimeLibrary);
  const Release cuda = runtime_release(facts, run, runtime);
  if (!cuda || (runtime != kNoObject && runtime < run.first_own)) {
    return;
  }
  const recipes::DriverRules& rules = facts.recipes->driver;
  const cuda::KnownRelease driver = driver_of(facts, run);
  if (!driver) {
    return;
  }
  const Release floor = rules.floor_for(cuda);
  const auto matching = rules.released_with.find(cuda);
  Fault fault{.code = Code::driver_too_old,
              .version = cuda.text(),
              .object_id = runtime,
              .details = DriverTooOld{driver, floor}};
  if (is_below(driver.release, floor)) {
    // Copied folders may be meant for a machine with another driver.
    fault.evidence.reach =
        run.uses_gpu || !facts.options.driver.empty() ? Reach::certain : Reach::conditional;
  } else if (matching != rules.released_with.end() && driver.release[0] < matching->second[0]) {
    fault = {.code = Code::driver_older_than_toolkit,
             .version = cuda.text(),
             .object_id = runtime,
             .details = DriverTooOld{driver, matching->second}};
  } else {
    return;
  }
  faults.push_back(in_run(run, std::move(fault)));
}

}  // namespace

cuda::KnownRelease driver_of(const Facts& facts, const Run& run) {
  if (const Release given(facts.options.driver); given) {
    const auto compat = facts.is_image() ? cuda::find_compat_driver(
                                               facts.view(), facts.store(), facts.recipes->driver,
                                               facts::entries_of(facts.library_path),
                                               facts.subject.variables.contains(cuda::kApptainerVariable))
                                         : std::nullopt;
    const bool uses_compat =
        compat && compat->supports(given) && compat->release.first(given.size()) != given;
    return uses_compat ? cuda::KnownRelease{compat->release, "the image's " + compat->path}
                       : cuda::KnownRelease{given, "--driver"};
  }
  // An image gets the driver of whichever machine runs it.
  if (facts.is_image()) {
    return {};
  }
  const std::string& library = facts.recipes->driver.library;
  const ObjectId loaded = run.find_loaded(library);
  const std::string path = loaded != kNoObject
                               ? run.path_of(loaded)
                               : simulate::chosen_path(run.process->probe(library, loader::kProgram));
  const fs::View& view = run.view();
  const Release release = path.empty() ? Release() : facts.releases->of(view, path).release;
  return cuda::is_real_driver(release) ? cuda::KnownRelease{release, "the name of " + view.real_path(path)}
                                       : cuda::KnownRelease();
}

void add_driver_faults(const Facts& facts, const Run& run, Faults& faults) {
  check_stub(facts, run, faults);
  check_own_driver(facts, run, faults);
  check_driver_version(facts, run, faults);
}

/// nvcc links the runtime statically by default, and NVIDIA's libraries each have their own.
void add_static_runtime_faults(Judged& judged) {
  const Run& run = *judged.run;
  const Facts& facts = *run.facts;
  std::optional<cuda::KnownRelease> driver;
  for (const ObjectId id : run.live_objects()) {
    if (id < run.first_own || !cuda::may_hold_runtime(*run.object(id).file) ||
        glob_matches(cuda::kRuntimeLibrary, run.name_of(id))) {
      continue;
    }
    if (driver = driver ? driver : driver_of(facts, run); !*driver) {
      return;
    }
    const std::optional<std::string>& linked = facts.static_runtime(run.object(id).path);
    const Release cuda = linked ? Release(*linked) : cuda_by_name(facts, run.name_of(id));
    const bool is_component = facts.recipes->component_of(run.name_of(id)) != nullptr;
    if (!cuda && !is_component && run.name_of(id) != facts.recipes->driver.library) {
      judged.gaps.push_back({gaps::Reason::unread_cuda_runtime, run.path_of(id)});
    }
    if (const Release floor = cuda ? facts.recipes->driver.floor_for(cuda) : Release();
        is_below(driver->release, floor)) {
      // The CUDA code of any other library may never be called.
      const bool is_used = is_component ? run.uses_gpu || run.plan.python == nullptr
                                        : run.object(id).file == facts.file(run.plan.path);
      const bool is_certain = is_used && (run.uses_gpu || !facts.options.driver.empty());
      judged.faults.push_back(
          in_run(run, {.code = Code::driver_too_old,
                       .evidence = {.reach = is_certain ? Reach::certain : Reach::conditional},
                       .version = cuda.text(),
                       .object_id = id,
                       .details = DriverTooOld{*driver, floor, true}}));
    }
  }
}

}  // namespace elfcheck::rules
