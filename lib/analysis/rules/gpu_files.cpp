#include "rules/gpu_files.hpp"

#include <algorithm>
#include <map>

#include "fs/path.hpp"

namespace elfcheck::rules {
namespace {

using Fit = GpuFile::Fit;

/// A main library may have a few kernels for a card that the bulk of it was not built for, as torch has for
/// sm_100a in builds that end at sm_90. Less than this part of its best-served architecture does not count.
/// Such strays reach 17% in torch 1.13.1, and the least-served card of onnxruntime has 37%.
constexpr std::size_t kLeastShare = 5;

Fit fit_alone(const GpuFile& file, const cuda::Gpu& gpu) {
  std::size_t most = 0;
  std::size_t native = 0;
  std::size_t compiled = 0;
  for (const elf::Kernels& kernels : file.kernels) {
    most = std::max(most, kernels.count);
    (kernels.is_ptx ? compiled : native) += gpu.runs(kernels, file.built_with) ? kernels.count : 0;
  }
  const auto is_enough = [&](std::size_t count) {
    return count != 0 && (file.framework == nullptr || count * kLeastShare >= most);
  };
  return is_enough(native) ? Fit::runs : is_enough(native + compiled) ? Fit::needs_ptx : Fit::fails;
}

/// Built for one generation, or only for particular cards.
bool is_special(const GpuFile& file) {
  return std::ranges::all_of(file.kernels,
                             [&](const elf::Kernels& each) {
                               return each.architecture / 10 == file.kernels[0].architecture / 10;
                             }) ||
         std::ranges::all_of(file.kernels, [](const elf::Kernels& each) { return each.variant != '-'; });
}

std::string package_of(const Facts& facts, const std::string& path) {
  if (std::string owner = facts.owners->label_of(path); !owner.empty()) {
    return owner;
  }
  const std::size_t site = path.rfind("-packages/");
  return site == std::string::npos || contains(path, "-packages/nvidia/")
             ? std::string(fs::parent_of(path))
             : path.substr(0, path.find('/', path.find('/', site) + 1));
}

const recipes::Framework* framework_of(const Run& run, loader::ObjectId id) {
  for (const recipes::Framework* framework : run.frameworks) {
    if (any_glob_matches(framework->recipe->gpu_libraries, fs::name_of(run.object(id).path))) {
      return framework;
    }
  }
  return nullptr;
}

std::vector<GpuFile> loaded_files(const std::vector<Judged>& runs) {
  std::vector<GpuFile> files;
  std::map<const elf::Object*, std::size_t> positions;
  for (const auto& [run, faults, gaps_of_rules] : runs) {
    for (const loader::ObjectId id : run->process && !run->plan.then_possible_calls
                                         ? run->live_objects()
                                         : std::vector<loader::ObjectId>()) {
      const auto [position, is_new] = positions.try_emplace(run->object(id).file, files.size());
      if (is_new) {
        files.emplace_back();
      }
      const recipes::Framework* framework = framework_of(*run, id);
      if (GpuFile& file = files[position->second];
          is_new || (framework != nullptr && file.framework == nullptr)) {
        file = {run->path_of(id), run.get(), id, framework};
      }
    }
  }
  return files;
}

}  // namespace

std::vector<Fit> GpuPackage::fits(const cuda::Gpu& gpu) const {
  std::vector<Fit> fits;
  std::ranges::transform(files, std::back_inserter(fits),
                         [&](const GpuFile& file) { return fit_alone(file, gpu); });
  const bool has_any = has(fits, Fit::runs) || has(fits, Fit::needs_ptx);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (fits[i] == Fit::fails && has_any && !files[i].is_main() && is_special(files[i])) {
      fits[i] = Fit::is_for_others;
    }
  }
  return fits;
}

GpuFiles find_gpu_files(const Facts& facts, const std::vector<Judged>& runs) {
  std::vector<GpuFile> files = loaded_files(runs);
  facts.control.for_each(files.size(), [&](std::size_t i) { facts.kernels(files[i].path); });
  std::ranges::stable_partition(files, &GpuFile::is_main);
  GpuFiles found;
  StringMap<std::size_t> positions;
  for (GpuFile& file : files) {
    if (const auto& kernels = facts.kernels(file.path); !kernels) {
      found.unreadable.push_back(file.path);
    } else if (!kernels->empty() && kernels->front().count == 0) {
      found.stubs.push_back(file.path);
    } else if (!kernels->empty()) {
      file.kernels = *kernels;
      if (std::ranges::any_of(facts.gpus, &cuda::Gpu::is_integrated)) {
        file.built_with = file.framework != nullptr ? file.framework->cuda()
                                                    : Release(facts.static_runtime(file.path).value_or(""));
      }
      const std::size_t position =
          positions.try_emplace(package_of(facts, file.path), positions.size()).first->second;
      found.packages.resize(positions.size());
      found.packages[position].files.push_back(std::move(file));
    }
  }
  return found;
}

}  // namespace elfcheck::rules
