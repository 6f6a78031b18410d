#include "simulate/manifests.hpp"

#include <nlohmann/json.hpp>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

constexpr std::size_t kMaxManifests = 64;
constexpr std::size_t kMaxManifestSize = std::size_t{64} << 10;

/// EGL and Vulkan have JSON, and OpenCL a line.
std::string library_in_manifest(std::string_view text) {
  const std::vector<std::string_view> lines = trimmed_lines(text);
  if (lines.empty() || !lines[0].starts_with('{')) {
    return lines.size() == 1 && contains(lines[0], ".so") ? std::string(lines[0]) : "";
  }
  const auto document = nlohmann::json::parse(text, nullptr, false);
  const nlohmann::json::json_pointer where("/ICD/library_path");
  return document.is_object() && document.contains(where) && document[where].is_string()
             ? document[where].get<std::string>()
             : "";
}

std::vector<std::string> manifests_of(const Run& run, const recipes::Host& host) {
  const fs::View& view = run.view();
  std::vector<std::string> paths;
  for (const std::string& variable : host.manifest_variables) {
    const std::string value = run.variable(variable);
    for (const std::string_view entry : split(value, ":")) {
      if (view.is_directory(entry)) {
        std::ranges::move(view.glob(entry, fs::name_of(host.manifests[0])), std::back_inserter(paths));
      } else if (!entry.empty()) {
        paths.emplace_back(entry);
      }
    }
    if (!value.empty()) {
      return paths;
    }
  }
  for (const std::string& glob : host.manifests) {
    std::ranges::move(view.glob(fs::parent_of(glob), fs::name_of(glob)), std::back_inserter(paths));
  }
  return paths;
}

}  // namespace

std::vector<std::string> libraries_in_manifests(const Run& run, const recipes::Host& host) {
  std::vector<std::string> names;
  if (host.manifests.empty()) {
    return names;
  }
  as_far_as_recorded([&] {
    for (const std::string& path : manifests_of(run, host)) {
      const auto name =
          fs::read_excerpt(run.view(), path, "driver-manifest", library_in_manifest, kMaxManifestSize);
      if (name && !name->empty() && names.size() < kMaxManifests) {
        const bool is_relative = contains(*name, "/") && !name->starts_with('/');
        add_once(names, is_relative ? fs::join_path(fs::parent_of(path), *name) : *name);
      }
    }
  });
  return names;
}

}  // namespace elfcheck::simulate
