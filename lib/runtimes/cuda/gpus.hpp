// GPUs by their names, and which code each can run.
#pragma once

#include <string>
#include <vector>

#include "elf/gpu_code.hpp"
#include "support/release.hpp"

namespace elfcheck::cuda {

struct Gpu {
  /// 86 for sm_86.
  unsigned architecture = 0;
  /// The product, if it was named as one.
  std::string product;

  bool operator==(const Gpu& other) const { return architecture == other.architecture; }
  std::string name() const { return "sm_" + std::to_string(architecture); }
  /// Such as "RTX 5090 (sm_120)".
  std::string label() const { return product.empty() ? name() : product + " (" + name() + ")"; }
  /// The first CUDA that builds for it; unknown for one that the table lacks.
  Release least_cuda() const;
  /// It is part of a Jetson, whose drivers are numbered in a way of their own.
  bool is_integrated() const;

  bool runs(const elf::Kernels& kernels) const;
};

/// Each architecture once, and none for "any". Throws Failure, with the nearest names, for an unknown one.
std::vector<Gpu> parse_gpus(const std::vector<std::string>& names);

/// One for each architecture in the table, rising.
std::vector<Gpu> known_gpus();

/// The first CUDA whose driver compiles this PTX.
Release cuda_for_ptx(const elf::Kernels& ptx);

}  // namespace elfcheck::cuda
