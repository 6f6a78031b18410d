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
  /// One of the names that led to it is that of a consumer card.
  bool is_geforce = false;

  bool operator==(const Gpu& other) const { return architecture == other.architecture; }
  std::string name() const { return "sm_" + std::to_string(architecture); }
  /// Such as "RTX 5090 (sm_120)".
  std::string label() const { return product.empty() ? name() : product + " (" + name() + ")"; }
  /// The first CUDA that builds for it; unknown for one that the table lacks.
  Release least_cuda() const;
  /// It is part of a Jetson, whose drivers are numbered in a way of their own.
  bool is_integrated() const;

  /// As NVIDIA writes it: 8.6 for sm_86.
  Release capability() const;

  /// `built_with` is the CUDA of the code, if that is known.
  bool runs(const elf::Kernels& kernels, const Release& built_with = {}) const;
};

/// Each architecture once, and none for "any". Throws Failure, with the nearest names, for one that is
/// unknown or ambiguous.
std::vector<Gpu> parse_gpus(const std::vector<std::string>& names);

/// One for each architecture in the table, rising.
std::vector<Gpu> known_gpus();

/// The first CUDA whose driver compiles this PTX.
Release cuda_for_ptx(const elf::Kernels& ptx);

}  // namespace elfcheck::cuda
