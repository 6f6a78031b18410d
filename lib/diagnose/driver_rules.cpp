// The NVIDIA driver against the CUDA runtime that a process loads.
#include <fmt/core.h>

#include "diagnose/container_rules.hpp"
#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using stack::Release;

constexpr std::string_view kRuntime = "libcudart*.so*";

void check_stub(const Analysis& analysis, const Run& run, Faults& faults) {
  const ObjectId driver = run.find_loaded(analysis.recipes.driver.library);
  if (driver == kNoObject || driver < run.first_own || run.object(driver).loaded_by == loader::kProgram ||
      !analysis.releases->is_stub_driver(run.process->system().view(), run.path_of(driver))) {
    return;
  }
  // In a container, the runtime's own copy competes with one in the system's folders.
  const loader::Via via = run.object(driver).via;
  const bool may_lose = analysis.subject.place == Subject::Place::image &&
                        (via == loader::Via::cache || via == loader::Via::default_directory);
  faults.push_back(make_fault(
      &run,
      {.code = "stub-driver",
       .severity = run.uses_gpu && !may_lose ? Severity::error : Severity::warning,
       .scenario = run.scenario_name(run.use_begins && driver >= run.use_begins->objects),
       .message =
           fmt::format("The {} that loads is the toolkit's stub, which is for linking and drives no GPU",
                       analysis.recipes.driver.library),
       .when = "at the first use of the GPU",
       .library = analysis.recipes.driver.library,
       .program_message = "CUDA driver is a stub library"},
      kNoObject, driver));
}

Release runtime_release(const Analysis& analysis, const Run& run, ObjectId runtime) {
  if (runtime != kNoObject) {
    const Release known = analysis.releases->of(run.process->system().view(), run.path_of(runtime)).release;
    const Release in_soname = stack::release_in_file_name(run.name_of(runtime));
    if (known && known[0] == in_soname[0]) {
      return known.first(2);
    }
  }
  for (const stack::Framework* framework : run.frameworks) {
    if (const Release built = framework->built("CUDA"); built && !framework->cpu_only && run.uses_gpu) {
      return built.first(2);
    }
  }
  return runtime == kNoObject ? Release() : stack::release_in_file_name(run.name_of(runtime)).first(2);
}

void check_driver_version(const Analysis& analysis, const Run& run, Faults& faults) {
  const ObjectId runtime = run.find_loaded(kRuntime);
  const Release cuda = runtime_release(analysis, run, runtime);
  if (!cuda || (runtime != kNoObject && runtime < run.first_own)) {
    return;
  }
  const stack::DriverRules& rules = analysis.recipes.driver;
  const stack::KnownRelease driver = driver_of(analysis, run);
  if (!driver) {
    return;
  }
  // A driver given as a branch alone, such as 525, stands for any release of it.
  const auto is_below = [&](const Release& least) {
    return least && driver.release < least.first(driver.release.size());
  };
  const Release floor = rules.floor_for(cuda);
  const auto matching = rules.released_with.find(cuda);
  Finding finding{.code = "driver-too-old", .when = "at the first use of the GPU", .version = cuda.text()};
  if (is_below(floor)) {
    // Copied folders may be meant for a machine with another driver.
    const bool is_certain = run.uses_gpu || !analysis.options.driver.empty();
    finding.severity = is_certain ? Severity::error : Severity::warning;
    finding.message = fmt::format("CUDA {} needs driver {} or later, and the driver is {}", cuda.text(),
                                  floor.text(), driver.release.text());
    finding.program_message = "CUDA driver version is insufficient for CUDA runtime version";
    finding.fixes.push_back(
        {.description =
             fmt::format("Upgrade the NVIDIA driver to {} or later{}.", floor.text(),
                         rules.highest_cuda(driver.release)
                             ? ", or install a build for CUDA " + rules.highest_cuda(driver.release).text()
                             : "")});
  } else if (matching != rules.released_with.end() && driver.release[0] < matching->second[0]) {
    finding.code = "driver-older-than-toolkit";
    finding.severity = Severity::note;
    finding.message =
        fmt::format("Driver {} runs CUDA {}, but PTX compiled at run time and newer features need {}",
                    driver.release.text(), cuda.text(), matching->second.text());
  } else {
    return;
  }
  finding.evidence.push_back(fmt::format("The driver's version is from {}.", driver.source));
  faults.push_back(make_fault(&run, std::move(finding), runtime));
}

}  // namespace

stack::KnownRelease driver_of(const Analysis& analysis, const Run& run) {
  if (stack::KnownRelease compat = compat_driver_in_use(analysis)) {
    return compat;
  }
  if (!analysis.options.driver.empty()) {
    return {Release(analysis.options.driver), "--driver"};
  }
  // An image gets the driver of whichever machine runs it.
  if (analysis.subject.place == Subject::Place::image) {
    return {};
  }
  const std::string& library = analysis.recipes.driver.library;
  const ObjectId loaded = run.find_loaded(library);
  const std::string path =
      loaded != kNoObject ? run.path_of(loaded) : chosen_path(run.process->probe(library, loader::kProgram));
  const fs::View& view = run.process->system().view();
  const Release release = path.empty() ? Release() : analysis.releases->of(view, path).release;
  // The stub and the shim of WSL are numbered 1.0 and 1.1.
  return release[0] >= 100 ? stack::KnownRelease{release, "the name of " + view.real_path(path)}
                           : stack::KnownRelease();
}

void add_driver_faults(const Analysis& analysis, const Run& run, Faults& faults) {
  check_stub(analysis, run, faults);
  check_driver_version(analysis, run, faults);
}

}  // namespace elfcheck::diagnose
