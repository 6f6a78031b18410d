#include "target/variables.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "cuda/container_runtime.hpp"
#include "cuda/names.hpp"
#include "cuda/toolkit.hpp"

namespace elfcheck::target {
namespace {

constexpr auto kUsed = std::to_array<std::string_view>(
    {"LD_LIBRARY_PATH", "LD_PRELOAD", "LD_BIND_NOW", "GLIBC_TUNABLES", "PATH", "HOME", "PYTHONPATH",
     "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONSAFEPATH", "VIRTUAL_ENV", "CONDA_PREFIX",
     "LIBRARY_PATH", "KMP_DUPLICATE_LIB_OK"});

void override_with(Variables& variables, const std::string& name, const std::optional<std::string>& value) {
  if (value && value->empty()) {
    variables.erase(name);
  } else if (value) {
    variables[name] = *value;
  }
}

}  // namespace

bool is_used_variable(std::string_view name) {
  return std::ranges::count(kUsed, name) != 0 || std::ranges::count(cuda::kToolkitVariables, name) != 0;
}

bool matters_at(Subject::Place place, std::string_view name) {
  return is_used_variable(name) || (place == Subject::Place::image &&
                                    (cuda::instructs_runtime(name) || name == cuda::kApptainerVariable));
}

void apply_overrides(Variables& variables, const Options& options) {
  override_with(variables, "LD_LIBRARY_PATH", options.library_path);
  override_with(variables, "LD_PRELOAD", options.preload);
}

Variables used_variables(const Variables& inherited, Subject::Place place, const Options& options) {
  Variables used;
  for (const auto& [name, value] : inherited) {
    if (matters_at(place, name)) {
      used.emplace(name, value);
    }
  }
  apply_overrides(used, options);
  return used;
}

std::shared_ptr<const OtherVariables> other_variables(Variables inherited) {
  std::erase_if(inherited, [](const auto& variable) { return is_used_variable(variable.first); });
  return std::make_shared<OtherVariables>(std::move(inherited));
}

}  // namespace elfcheck::target
