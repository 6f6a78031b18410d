// The processor's part in loading: which subfolders are searched, and which objects it can run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "loader/traits.hpp"

namespace elfcheck::loader {

/// The N of x86-64-vN, 1 for the baseline, and 0 if `cpu` is no level.
int cpu_level(std::string_view cpu);
std::string cpu_name(int level);

/// What nearly every server and desktop in use offers.
inline constexpr int kAssumedCpuLevel = 3;
inline constexpr int kHighestCpuLevel = 4;

struct Subfolder {
  /// With a closing slash.
  std::string path;
  /// The CPU level from which it is searched.
  int level = 1;
};

/// In the order tried, ahead of the directory itself.
std::vector<Subfolder> capability_subfolders(const Traits& traits);

/// The CPU level that an x86 object declares it needs; 0 if it does not say.
int needed_cpu_level(const elf::Object& file);
bool needs_indirect_extern_access(const elf::Object& file);

}  // namespace elfcheck::loader
