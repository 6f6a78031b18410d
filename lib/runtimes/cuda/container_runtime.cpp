#include "cuda/container_runtime.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cuda/names.hpp"
#include "cuda/release_reader.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "loader/ldconfig.hpp"

namespace elfcheck::cuda {
namespace {

constexpr const char* kCompatFolder = "/usr/local/cuda/compat";

// The runtime mounts the real libraries beside the empty ones, and its ldconfig turns the links to those.
StringSet links_to_empty_drivers(const fs::View& view, const recipes::DriverRules& driver) {
  StringSet links;
  for (const char* pattern : {"usr/lib/*-linux-gnu/lib*", "usr/lib64/lib*"}) {
    for (const std::string& path : view.glob("/", pattern)) {
      if (any_glob_matches(driver.libraries, fs::name_of(path)) && view.read_link(path) &&
          view.is_file(path) && view.resolve(path)->status.size == 0) {
        links.insert(view.resolve_link(path)->real_path);
      }
    }
  }
  return links;
}

bool is_legacy(const Variables& variables) {
  return !value_of(variables, kLegacyVariable).empty() && value_of(variables, "NVIDIA_REQUIRE_CUDA").empty();
}

/// Ordered, so that AND is the least and OR the greatest.
enum class Truth { no, unknown, yes };

/// One comparison, such as "cuda>=12.1". Only the driver is known, so a GPU's brand or architecture is not.
Truth evaluate(std::string_view term, const Release& driver, const recipes::DriverRules& rules) {
  const std::size_t key_end = std::min(term.find_first_of("<>=!"), term.size());
  const std::size_t value_start = std::min(term.find_first_not_of("<>=!", key_end), term.size());
  const std::string_view key = term.substr(0, key_end);
  const std::string_view relation = term.substr(key_end, value_start - key_end);
  const Release wanted(term.substr(value_start));
  if (!wanted || relation.empty() || (key != "cuda" && key != "driver")) {
    return Truth::unknown;
  }
  const Release actual = key == "driver" ? driver : rules.highest_cuda(driver);
  const bool is_beyond_table = key == "cuda" && wanted > actual && !rules.released_with.contains(wanted) &&
                               (!actual || driver[0] > rules.released_with.at(actual)[0]);
  const bool is_too_coarse = key == "driver" && wanted > driver && wanted.first(driver.size()) == driver;
  if (is_beyond_table || is_too_coarse) {
    return Truth::unknown;
  }
  const bool holds = relation == "!=" ? actual != wanted
                                      : contains(relation, actual < wanted   ? "<"
                                                           : actual > wanted ? ">"
                                                                             : "=");
  return holds ? Truth::yes : Truth::no;
}

/// The note is JSON such as {"CUDA version":"13.2","driver":[535,570]}.
std::vector<std::string> branches_in(const elf::Object& library) {
  std::vector<std::string> branches;
  for (const elf::Note& note : library.notes) {
    const auto document = nlohmann::json::parse(note.description.c_str(), nullptr, false);
    if (note.owner.starts_with("NVIDIA") && document.contains("driver")) {
      for (const nlohmann::json& branch : document["driver"]) {
        if (branch.is_number() || branch.is_string()) {
          branches.push_back(branch.is_string() ? branch.get<std::string>() : branch.dump());
        }
      }
    }
  }
  return branches;
}

}  // namespace

bool instructs_runtime(std::string_view variable) {
  return variable.starts_with(kRequirePrefix) || variable == kDisableRequireVariable ||
         variable == kCapabilitiesVariable || variable == kDevicesVariable || variable == kLegacyVariable;
}

bool asks_for_gpu(const Variables& variables) {
  const std::string devices = value_of(variables, kDevicesVariable);
  return variables.contains(kDevicesVariable) ? !devices.empty() && devices != "void" : is_legacy(variables);
}

std::string lacking_capability(const Variables& variables, const recipes::DriverRules& rules,
                               std::string_view library) {
  std::string given = value_of(variables, kCapabilitiesVariable);
  if (given.empty()) {
    const bool gets_all = (is_legacy(variables) && !variables.contains(kCapabilitiesVariable)) ||
                          variables.contains(kApptainerVariable);
    given = gets_all ? "all" : "compute,utility";
  }
  const std::string needed =
      any_glob_matches(rules.video_libraries, library) ? "video"
      : library.starts_with("libnvidia-ml.")           ? "utility"
      : any_glob_matches(
            {"libcuda.so*", "libnvidia-ptxjitcompiler.*", "libnvidia-nvvm.*", "libnvidia-opencl.*"}, library)
          ? "compute"
          : "";
  return contains(given, "all") || contains(given, needed) ? "" : needed;
}

std::vector<std::string> mounted_programs() {
  return {"nvidia-smi", "nvidia-debugdump", "nvidia-persistenced", "nvidia-cuda-mps-control",
          "nvidia-cuda-mps-server"};
}

std::vector<std::string> jetson_libraries(const fs::View& view, const Variables& variables, bool has_cuda) {
  const bool is_jetson =
      std::ranges::any_of(
          variables, [](const auto& each) { return each.first.starts_with("NVIDIA_REQUIRE_JETPACK"); }) ||
      contains(value_of(variables, "LD_LIBRARY_PATH"), "/tegra") ||
      std::ranges::any_of(loader::configured_directories(view),
                          [](const auto& each) { return contains(each.directory, "/tegra"); });
  if (!is_jetson) {
    return {};
  }
  std::vector<std::string> globs{"libnvrm*",    "libnvos.*", "libnvdla*",    "libnvcudla*",
                                 "libnvmedia*", "libnvbuf*", "libnvargus*",  "libnvsci*",
                                 "libnvv4l*",   "libnvddk*", "libnvdc.*",    "libnvimp.*",
                                 "libnvtvmr.*", "libnvmm*",  "libnvjpeg.so", "libtegra*"};
  if (!has_cuda) {
    globs.insert(globs.end(), {"libcudart.*", "libcublas*", "libcudnn*", "libcufft*", "libcurand.*",
                               "libcusolver*", "libcusparse*", "libnpp*", "libnvrtc*", "libnvToolsExt.*",
                               "libnvinfer*", "libnvparsers.*", "libnvonnxparser.*"});
  }
  return globs;
}

std::shared_ptr<const FileSystem> with_runtime(const std::shared_ptr<const FileSystem>& files,
                                               const recipes::DriverRules& rules) {
  const auto mounted = fs::overlay(files, nullptr, links_to_empty_drivers(fs::View(files), rules));
  return loader::after_ldconfig(
      loader::System(std::make_shared<fs::View>(mounted), std::make_shared<elf::Store>()));
}

std::vector<UnmetRequirement> unmet_requirements(const Variables& variables, const Release& driver,
                                                 const recipes::DriverRules& rules) {
  std::vector<UnmetRequirement> unmet;
  const std::string disabled = to_lower(value_of(variables, kDisableRequireVariable));
  Variables required = variables;
  if (const Release cuda(value_of(variables, kLegacyVariable)); cuda && is_legacy(variables)) {
    required[kLegacyVariable] = "cuda>=" + cuda.first(2).text();
  }
  for (const auto& [name, text] :
       disabled == "1" || disabled == "true" || disabled == "t" ? Variables() : required) {
    const std::string_view value = trim(text);
    // The JETPACK variables share the prefix, and say what to mount.
    if ((!name.starts_with(kRequirePrefix) && (name != kLegacyVariable || !value.starts_with("cuda"))) ||
        name.starts_with("NVIDIA_REQUIRE_JETPACK") || value.empty()) {
      continue;
    }
    UnmetRequirement requirement{name, std::string(value.substr(0, value.find(' ')))};
    Truth verdict = Truth::no;
    // Spaces separate alternatives, and commas the terms of one.
    for (const std::string_view alternative : split(value, " ")) {
      Truth all = alternative.empty() ? Truth::no : Truth::yes;
      for (const std::string_view term : split(alternative, ",")) {
        all = std::min(all, evaluate(term, driver, rules));
      }
      if (all == Truth::unknown) {
        requirement.open_alternatives.emplace_back(alternative);
      }
      verdict = std::max(verdict, all);
    }
    if (verdict != Truth::yes) {
      unmet.push_back(std::move(requirement));
    }
  }
  return unmet;
}

std::optional<CompatDriver> find_compat_driver(const fs::View& view, const elf::Store& store,
                                               const recipes::DriverRules& rules,
                                               std::vector<std::string> library_path, bool is_apptainer) {
  std::erase_if(library_path, [](const std::string& entry) { return !contains(entry, "compat"); });
  const std::size_t forcing = library_path.size();
  if (!is_apptainer) {
    library_path.emplace_back(kCompatFolder);
    // NGC's images link compat/lib to this one at their start, if it suits the driver.
    std::ranges::move(view.glob(kCompatFolder, "lib.rea?"), std::back_inserter(library_path));
  }
  for (std::size_t i = 0; i < library_path.size(); ++i) {
    const std::string entry = i < forcing ? library_path[i] : "";
    const std::string path = fs::join_path(library_path[i], rules.library);
    const elf::Object* library = store.find(view, path);
    const Release release = release_in_file_name(fs::name_of(view.real_path(path)));
    if (library != nullptr && release.size() >= 2 && is_real_driver(release)) {
      return CompatDriver{view.real_path(path), release, branches_in(*library), entry};
    }
  }
  return std::nullopt;
}

}  // namespace elfcheck::cuda
