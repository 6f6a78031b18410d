// The loaded files that have GPU code, by package, and how each fares on a GPU.
#pragma once

#include "rules/fault.hpp"

namespace elfcheck::rules {

struct GpuFile {
  enum class Fit { runs, needs_ptx, is_for_others, fails };

  std::string path;
  /// The first run that loads it.
  const Run* run = nullptr;
  loader::ObjectId id = loader::kNoObject;
  /// Set for a framework's main GPU library.
  const recipes::Framework* framework = nullptr;
  std::vector<elf::Kernels> kernels;
  /// The CUDA that it was built with, where that is known and matters.
  Release built_with;

  /// Any use of the GPU needs it.
  bool is_main() const {
    return framework != nullptr || (id == loader::kProgram && run->plan.role == Role::named);
  }
};

struct GpuPackage {
  /// The main ones first.
  std::vector<GpuFile> files;

  /// For each file.
  std::vector<GpuFile::Fit> fits(const cuda::Gpu& gpu) const;
};

struct GpuFiles {
  std::vector<GpuPackage> packages;
  /// Those whose GPU code cannot be read.
  std::vector<std::string> unreadable;
  /// Those with a cubin but no kernel.
  std::vector<std::string> stubs;
};

GpuFiles find_gpu_files(const Facts& facts, const std::vector<Judged>& runs);

}  // namespace elfcheck::rules
