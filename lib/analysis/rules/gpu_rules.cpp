// Whether the target uses a GPU, and has code for those that --gpu names.
#include <fmt/core.h>
#include <algorithm>
#include <map>

#include "facts/packages.hpp"
#include "fs/path.hpp"
#include "rules/gpu_files.hpp"

namespace elfcheck::rules {
namespace {

using Fit = GpuFile::Fit;

/// The driver that came out with this CUDA, if `driver` is of an earlier branch.
Release newer_driver_for(const Facts& facts, const Release& cuda, const Release& driver) {
  const auto& table = facts.recipes->driver.released_with;
  const auto later = table.upper_bound(cuda);
  return driver && later != table.begin() && driver[0] < std::prev(later)->second[0]
             ? std::prev(later)->second
             : Release();
}

std::string names_of(const std::vector<cuda::Gpu>& gpus) {
  std::vector<std::string> names;
  std::ranges::transform(gpus, std::back_inserter(names), &cuda::Gpu::name);
  return join(names, ", ");
}

Release oldest_ptx(const GpuFile& file, const cuda::Gpu& gpu) {
  Release oldest;
  for (const elf::Kernels& kernels : file.kernels) {
    if (kernels.is_ptx && gpu.runs(kernels) && (!oldest || cuda::cuda_for_ptx(kernels) < oldest)) {
      oldest = cuda::cuda_for_ptx(kernels);
    }
  }
  return oldest;
}

/// The first release of the file's component that does not support the GPU, if the file is of that or a later
/// one.
Release dropped_in(const Facts& facts, const GpuFile& file, const cuda::Gpu& gpu) {
  const recipes::ComponentRule* rule = facts.recipes->component_of(fs::name_of(file.path));
  if (rule == nullptr) {
    return {};
  }
  for (const auto& [since, least] : rule->least_gpu) {
    if (gpu.capability() < least && facts.releases->of(facts.view(), file.path).release >= since) {
      return since;
    }
  }
  return {};
}

void check_dropped_gpus(const Facts& facts, const GpuPackage& package, Faults& faults) {
  for (const GpuFile& file : package.files) {
    GpuDropped dropped{.label = facts.releases->label_of(facts.view(), file.path)};
    for (const cuda::Gpu& gpu : facts.gpus) {
      if (const Release since = dropped_in(facts, file, gpu)) {
        dropped.gpus.push_back(gpu);
        dropped.remedy = fmt::format("a {} before {}, or a build of the framework that comes with one",
                                     facts.recipes->component_of(fs::name_of(file.path))->name, since.text());
      }
    }
    if (!dropped.gpus.empty()) {
      const Reach reach =
          file.run->uses_gpu || file.run->plan.python == nullptr ? Reach::certain : Reach::conditional;
      faults.push_back(in_run(*file.run,
                              {.code = Code::gpu_dropped,
                               .evidence = {.reach = reach},
                               .version = names_of(dropped.gpus),
                               .object_id = file.id,
                               .details = std::move(dropped)},
                              file.run->is_loaded_on_use(file.id)));
      return;
    }
  }
}

void check_driver_keeps_gpus(const Facts& facts, Faults& faults) {
  const Release driver(facts.options.driver);
  const std::map<Release, Release>& branches = facts.recipes->driver.last_branches;
  GpuDropped dropped{.label = "Driver " + driver.text()};
  for (const cuda::Gpu& gpu : facts.gpus) {
    if (const auto last = branches.lower_bound(gpu.capability());
        last != branches.end() && !gpu.is_integrated() && driver[0] > last->second[0]) {
      dropped.remedy = dropped.gpus.empty()
                           ? "a driver of branch " + last->second.text() + ", the last that does"
                           : dropped.remedy;
      dropped.gpus.push_back(gpu);
    }
  }
  if (!dropped.gpus.empty()) {
    faults.push_back(
        {.code = Code::gpu_dropped, .version = names_of(dropped.gpus), .details = std::move(dropped)});
  }
}

/// At most one fault for each code.
void check_package(const Facts& facts, const GpuPackage& package, Faults& faults) {
  std::vector<std::vector<Fit>> fits;
  std::ranges::transform(facts.gpus, std::back_inserter(fits),
                         [&](const cuda::Gpu& gpu) { return package.fits(gpu); });
  std::map<Code, std::pair<const GpuFile*, GpuTrouble>> troubles;
  for (std::size_t i = 0; i < package.files.size(); ++i) {
    const GpuFile& file = package.files[i];
    // This host's driver says nothing of the machine that has the GPU.
    const cuda::KnownRelease driver =
        facts.options.driver.empty() ? cuda::KnownRelease() : driver_of(facts, *file.run);
    for (std::size_t card = 0; card < fits.size(); ++card) {
      const Fit fit = fits[card][i];
      if (fit == Fit::runs || fit == Fit::is_for_others || dropped_in(facts, file, facts.gpus[card])) {
        continue;
      }
      const cuda::Gpu& gpu = facts.gpus[card];
      const Release cuda = oldest_ptx(file, gpu);
      const Release needed = fit == Fit::needs_ptx && !gpu.is_integrated()
                                 ? newer_driver_for(facts, cuda, driver.release)
                                 : Release();
      const Code code = fit == Fit::fails ? Code::no_kernel_image
                        : needed          ? Code::driver_too_old
                                          : Code::ptx_only;
      GpuTrouble& trouble =
          troubles
              .try_emplace(code, &file,
                           GpuTrouble{.framework = file.framework, .driver = {driver, needed}, .cuda = cuda})
              .first->second.second;
      add_once(trouble.paths, file.path);
      add_once(trouble.gpus, gpu);
    }
  }
  for (auto& [code, entry] : troubles) {
    auto& [file, trouble] = entry;
    faults.push_back(in_run(*file->run,
                            {.code = code,
                             // The kernels of any other file may never be launched.
                             .evidence = {.reach = file->is_main() ? Reach::certain : Reach::conditional},
                             .version = names_of(trouble.gpus),
                             .object_id = file->id,
                             .details = std::move(trouble)},
                            file->run->is_loaded_on_use(file->id)));
  }
}

void check_driver_knows_gpus(const Facts& facts, Faults& faults) {
  const Release driver(facts.options.driver);
  GpuTrouble trouble{.driver = {{driver, "--driver"}}};
  for (const cuda::Gpu& gpu : facts.gpus) {
    if (const Release needed =
            gpu.is_integrated() ? Release() : newer_driver_for(facts, gpu.least_cuda(), driver)) {
      trouble.gpus.push_back(gpu);
      trouble.driver.needed = std::max(trouble.driver.needed, needed);
    }
  }
  if (!trouble.gpus.empty()) {
    faults.push_back(
        {.code = Code::driver_too_old, .version = names_of(trouble.gpus), .details = std::move(trouble)});
  }
}

const installed::Distribution* overwriter_of(const Facts& facts, const Run& run,
                                             const recipes::Framework& framework) {
  for (const facts::PathConflict& conflict : facts::path_conflicts(facts, *run.plan.python)) {
    if (conflict.reason == facts::PathConflict::Reason::uses_gpu && conflict.keep == framework.distribution &&
        conflict.survivor == conflict.drop) {
      return conflict.drop;
    }
  }
  return nullptr;
}

/// Whether it fails to load is another rule's matter.
bool asks_for(const Run& run, const std::vector<std::string>& globs) {
  return std::ranges::any_of(run.process->searches(), [&](const loader::Search& search) {
    return any_glob_matches(globs, fs::name_of(search.name));
  });
}

void check_frameworks(const Facts& facts, const std::vector<Judged>& runs, Faults& faults) {
  std::vector<const recipes::Framework*> seen;
  Faults fallbacks;
  for (const auto& [run, found, gaps_of_rules] : runs) {
    const bool is_used = !run->stopped && !run->plan.then_possible_calls &&
                         run->plan.kind != Plan::Kind::package && run->plan.kind != Plan::Kind::import_pair;
    for (const recipes::Framework* framework : run->frameworks) {
      if (!is_used || has(seen, framework)) {
        continue;
      }
      seen.push_back(framework);
      const installed::Distribution* overwriter = overwriter_of(facts, *run, *framework);
      const bool says_so = framework->cpu_only || (framework->distribution != nullptr &&
                                                   contains(framework->distribution->version, "+cpu"));
      const std::vector<std::string>& libraries = framework->recipe->gpu_libraries;
      if (asks_for(*run, framework->recipe->other_gpu_libraries)) {
        // --gpu has only NVIDIA's names, so one may stand for any card.
        if (!facts.gpus.empty()) {
          faults.push_back(in_run(*run, {.code = Code::cpu_fallback,
                                         .evidence = {Effect::may_misbehave},
                                         .object = framework->package->paths[0],
                                         .details = CpuFallback{framework, nullptr, true}}));
        }
      } else if (overwriter != nullptr || says_so || (!libraries.empty() && !asks_for(*run, libraries))) {
        fallbacks.push_back(in_run(*run, {.code = Code::cpu_fallback,
                                          .object = framework->package->paths[0],
                                          .details = CpuFallback{framework, overwriter}}));
      }
    }
  }
  for (Fault& fault : fallbacks) {
    // Beside a framework that does use the GPU, a distribution that never has GPU code was chosen for that.
    const recipes::Framework& framework = *fault.as<CpuFallback>().framework;
    const std::vector<std::string>& names = framework.recipe->distributions;
    if (seen.size() > fallbacks.size() && framework.distribution != nullptr && !names.empty() &&
        !glob_matches(names[0], installed::canonical_name(framework.distribution->name))) {
      fault.evidence.effect = Effect::may_misbehave;
    }
    faults.push_back(std::move(fault));
  }
}

}  // namespace

void add_gpu_faults(const Facts& facts, const std::vector<Judged>& runs, Faults& faults) {
  if (facts.must_use_gpu()) {
    check_frameworks(facts, runs, faults);
  }
  if (facts.gpus.empty()) {
    return;
  }
  check_driver_knows_gpus(facts, faults);
  check_driver_keeps_gpus(facts, faults);
  const GpuFiles files = find_gpu_files(facts, runs);
  for (const GpuPackage& package : files.packages) {
    check_dropped_gpus(facts, package, faults);
    check_package(facts, package, faults);
  }
  const auto leave_unjudged = [&](Effect effect, const std::vector<std::string>& paths) {
    faults.push_back({.code = Code::not_analysed,
                      .evidence = {effect},
                      .object = paths.empty() ? "" : paths[0],
                      .version = names_of(facts.gpus),
                      .details = GpuTrouble{paths}});
  };
  if (!files.unreadable.empty()) {
    leave_unjudged(Effect::may_misbehave, files.unreadable);
  }
  if (!files.stubs.empty() || (files.packages.empty() && files.unreadable.empty())) {
    leave_unjudged(Effect::none, files.stubs);
  }
}

void add_gpu_faults(Judged& judged) {
  Faults faults;
  add_gpu_faults(*judged.run->facts, {{judged.run}}, faults);
  // Those without a run are about the whole target, which one run cannot tell.
  std::ranges::copy_if(faults, std::back_inserter(judged.faults),
                       [](const Fault& fault) { return fault.run != nullptr; });
}

}  // namespace elfcheck::rules
