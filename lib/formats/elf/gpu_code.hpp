// The GPU code that a file carries in its .nv_fatbin section, from the headers of the entries alone.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "elfcheck/report.hpp"
#include "fs/summary.hpp"

namespace elfcheck::elf {

/// The entries of one kind for one architecture.
struct Kernels {
  bool is_ptx = false;
  /// 86 for sm_86.
  unsigned architecture = 0;
  /// 'a' runs on that GPU alone, and 'f' within its family. '-' is neither.
  char variant = '-';
  /// For PTX, the version of its language: 81 for 8.1.
  unsigned language = 0;
  /// Zero for the cubin without kernels that nvcc's linking leaves, which says nothing of where a file runs.
  std::size_t count = 0;

  auto operator<=>(const Kernels&) const = default;
  /// Such as "sm_90a".
  std::string name() const;
};

/// Empty for a file without any. Nothing if the section is damaged, or its headers cannot be read.
std::optional<std::vector<Kernels>> kernels_in(const File& file);

GpuCode architectures_of(const std::vector<Kernels>& kernels);

/// How images and snapshots keep them.
const fs::Summariser& gpu_code_summariser();

}  // namespace elfcheck::elf
