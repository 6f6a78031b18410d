// What NVIDIA's container runtime does with an image before its entry point starts.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "elf/store.hpp"
#include "recipes/recipe.hpp"
#include "support/variables.hpp"

namespace elfcheck::cuda {

/// Not all of NVIDIA_*: images keep licence keys and tokens under that prefix too.
bool instructs_runtime(std::string_view variable);
bool asks_for_gpu(const Variables& variables);
/// The capability that the image would have to ask for to get this library of the driver; empty if it gets
/// it.
std::string lacking_capability(const Variables& variables, const recipes::DriverRules& rules,
                               std::string_view library);
std::vector<std::string> mounted_programs();
/// Globs for what Jetson's runtime mounts beyond the driver; empty for any other image. Up to JetPack 4 that
/// includes CUDA, so such an image has none of its own.
std::vector<std::string> jetson_libraries(const fs::View& view, const Variables& variables, bool has_cuda);

/// The image's files once the runtime has rerun ldconfig.
std::shared_ptr<const FileSystem> with_runtime(const std::shared_ptr<const FileSystem>& files,
                                               const recipes::DriverRules& rules);

struct UnmetRequirement {
  std::string variable;
  std::string first_alternative;
  /// Those that may hold, depending on the GPU. With none, the refusal is certain.
  std::vector<std::string> open_alternatives;
};

std::vector<UnmetRequirement> unmet_requirements(const Variables& variables, const Release& driver,
                                                 const recipes::DriverRules& rules);

/// The forward-compatibility driver that NVIDIA's images bring.
struct CompatDriver {
  std::string path;
  Release release;
  /// The drivers that it works on top of. Old ones do not say.
  std::vector<std::string> branches;
  /// The entry of LD_LIBRARY_PATH that puts it before the machine's driver, whatever the runtime decides.
  std::string forced_by;

  bool supports(const Release& driver) const {
    return release.first(driver.size()) >= driver &&
           (branches.empty() || has(branches, std::to_string(driver[0])));
  }
};

std::optional<CompatDriver> find_compat_driver(const fs::View& view, const elf::Store& store,
                                               const recipes::DriverRules& rules,
                                               std::vector<std::string> library_path, bool is_apptainer);

}  // namespace elfcheck::cuda
