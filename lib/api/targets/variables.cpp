#include "api/targets/variables.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

namespace elfcheck::api {
namespace {

constexpr auto kUsed = std::to_array<std::string_view>(
    {"LD_LIBRARY_PATH", "LD_PRELOAD", "LD_BIND_NOW", "GLIBC_TUNABLES", "PATH", "HOME", "CUDA_HOME",
     "CUDA_PATH", "PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "KMP_DUPLICATE_LIB_OK"});

// Not all of NVIDIA_*: images keep licence keys and tokens under that prefix too.
bool instructs_gpu_runtime(std::string_view name) {
  return name.starts_with("NVIDIA_REQUIRE_") || name == "NVIDIA_DISABLE_REQUIRE" ||
         name == "NVIDIA_DRIVER_CAPABILITIES" || name == "NVIDIA_VISIBLE_DEVICES";
}

void override_with(Variables& variables, const std::string& name, const std::optional<std::string>& value) {
  if (value && value->empty()) {
    variables.erase(name);
  } else if (value) {
    variables[name] = *value;
  }
}

}  // namespace

std::string value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? std::string() : found->second;
}

void apply_overrides(Variables& variables, const Options& options) {
  override_with(variables, "LD_LIBRARY_PATH", options.library_path);
  override_with(variables, "LD_PRELOAD", options.preload);
}

Variables used_variables(const Variables& inherited, diagnose::Subject::Place place, const Options& options) {
  Variables used;
  for (const auto& [name, value] : inherited) {
    if (std::ranges::find(kUsed, name) != kUsed.end() ||
        (place == diagnose::Subject::Place::image && instructs_gpu_runtime(name))) {
      used.emplace(name, value);
    }
  }
  apply_overrides(used, options);
  return used;
}

}  // namespace elfcheck::api
