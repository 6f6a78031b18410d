#include "cuda/toolkit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "fs/release_in_file.hpp"
#include "support/text.hpp"

namespace elfcheck::cuda {
namespace {

constexpr std::size_t kMaxManifestSize = std::size_t{64} << 10;

/// The folder above lib64, lib or targets/MACHINE/lib.
std::string toolkit_around(const std::string& library_folder) {
  return library_folder.substr(0, contains(library_folder, "/targets/") ? library_folder.rfind("/targets/")
                                                                        : library_folder.rfind('/'));
}

/// A line for each component of a version.json: its key, a space and its release.
std::string releases_in_manifest(std::string_view text) {
  const auto manifest = nlohmann::json::parse(text, nullptr, false);
  std::string lines;
  for (const auto& [key, component] : manifest.items()) {
    if (component.contains("version") && component["version"].is_string()) {
      lines += key + " " + Release(component["version"].get<std::string>()).text() + "\n";
    }
  }
  return lines;
}

KnownRelease read_manifest(const fs::View& view, const std::string& toolkit, const std::string& key) {
  const std::string path = toolkit + "/version.json";
  const auto lines = fs::read_excerpt(view, path, "toolkit-manifest", releases_in_manifest, kMaxManifestSize);
  for (const std::string_view line : trimmed_lines(lines ? *lines : std::string_view())) {
    if (line.starts_with(key + " ")) {
      return {Release(line.substr(key.size() + 1)), path};
    }
  }
  return {};
}

}  // namespace

std::vector<std::string> find_toolkits(const fs::View& view, const Variables& variables,
                                       const std::vector<std::string>& library_folders) {
  std::vector<std::string> places = view.glob("/usr/local", "cuda*");
  for (const std::string& path : view.glob("/opt", "cuda*")) {
    places.push_back(path);
  }
  for (const char* name : kToolkitVariables) {
    if (const auto value = variables.find(name); value != variables.end() && !value->second.empty()) {
      places.push_back(value->second);
    }
  }
  for (const std::string& folder : library_folders) {
    const std::string top = toolkit_around(view.real_path(folder));
    const auto compiler = view.resolve(top + "/bin/nvcc");
    if ((compiler && compiler->real_path == top + "/bin/nvcc") || read_manifest(view, top, "cuda") ||
        fs::name_of(top).starts_with("cuda-")) {
      places.push_back(top);
    }
  }
  std::vector<std::string> toolkits;
  for (const std::string& place : places) {
    if (view.is_directory(place)) {
      add_once(toolkits, view.real_path(place));
    }
  }
  return toolkits;
}

std::vector<std::string> toolkit_library_folders(const fs::View& view, const std::string& toolkit) {
  std::vector<std::string> folders;
  for (const char* pattern : {"lib64", "lib", "targets/*/lib", "extras/CUPTI/lib64", "compat"}) {
    for (std::string& folder : view.glob(toolkit, pattern)) {
      folders.push_back(std::move(folder));
    }
  }
  return folders;
}

KnownRelease toolkit_release(const fs::View& view, const std::string& toolkit) {
  if (KnownRelease known = read_manifest(view, toolkit, "cuda")) {
    return known;
  }
  const std::string old_manifest = toolkit + "/version.txt";
  if (const Release release = fs::release_in_file(view, old_manifest, "Version", kMaxManifestSize)) {
    return {release, old_manifest};
  }
  for (const std::string& folder : toolkit_library_folders(view, toolkit)) {
    for (const std::string& runtime : view.glob(folder, "libcudart.so.*.*.*")) {
      return {release_in_file_name(fs::name_of(runtime)).first(2), "the name of " + runtime};
    }
  }
  const std::string_view name = fs::name_of(toolkit);
  return {Release(name.substr(name.find('-') + 1)), "the folder's name"};
}

KnownRelease release_in_manifest(const fs::View& view, const std::string& folder, const std::string& key) {
  return key.empty() ? KnownRelease() : read_manifest(view, toolkit_around(folder), key);
}

bool is_toolkit(const fs::View& view, const std::string& folder) {
  for (const std::string& each : toolkit_library_folders(view, folder)) {
    if (const std::vector<std::string> runtimes = view.glob(each, "libcudart*"); !runtimes.empty()) {
      const std::string home = toolkit_around(std::string(fs::parent_of(view.real_path(runtimes[0]))));
      return home == folder || !view.exists(home + "/bin/nvcc");
    }
  }
  return static_cast<bool>(toolkit_release(view, folder));
}

}  // namespace elfcheck::cuda
