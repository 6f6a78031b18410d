#include "target/python_search.hpp"

#include <algorithm>
#include <set>

#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"
#include "target/detect.hpp"

namespace elfcheck::target {
namespace {

constexpr std::size_t kMaxShimSize = 4096;

bool is_executable(const fs::View& view, const std::string& path) {
  const auto node = view.resolve(path);
  return node && node->status.type == FileType::regular && (node->status.mode & 0111U) != 0;
}

bool is_script(const fs::View& view, const std::string& path) {
  const auto start = view.read_start(path, 2);
  return start && *start == "#!";
}

/// The folder that a pyenv shim names, or nothing for another script.
std::optional<std::string> pyenv_root_of(const fs::View& view, const std::string& shim) {
  constexpr std::string_view kAssignment = "export PYENV_ROOT=";
  const auto text = view.read_start(shim, kMaxShimSize);
  for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
    if (line.starts_with(kAssignment)) {
      return std::string(trim(line.substr(kAssignment.size()), "\"'"));
    }
  }
  return std::nullopt;
}

/// pyenv's order: its variable, the nearest .python-version, its own file.
std::vector<std::string> pyenv_versions(const fs::View& view, const std::string& root,
                                        const Variables& variables) {
  std::string selection = value_of(variables, "PYENV_VERSION");
  std::vector<std::string> files;
  for (std::string_view folder = view.working_directory();; folder = fs::parent_of(folder)) {
    files.push_back(fs::join_path(folder, ".python-version"));
    if (folder.size() <= 1) {
      break;
    }
  }
  files.push_back(fs::join_path(root, "version"));
  for (auto file = files.begin(); selection.empty() && file != files.end(); ++file) {
    if (const auto text = view.read_start(*file, kMaxShimSize)) {
      selection = *text;
    }
  }
  std::vector<std::string> versions;
  for (const std::string_view line : trimmed_lines(selection)) {
    for (const std::string_view word : split(line.substr(0, line.find('#')), ": \t")) {
      if (!word.empty()) {
        versions.emplace_back(word);
      }
    }
  }
  return versions;
}

/// Nothing if pyenv would go on along PATH.
std::optional<std::string> behind_pyenv(const fs::View& view, const std::string& root, std::string_view name,
                                        const Variables& variables) {
  const std::string installed = fs::join_path(root, "versions");
  for (const std::string& version : pyenv_versions(view, root, variables)) {
    if (version == "system") {
      break;
    }
    std::string prefix = fs::join_path(installed, version);
    if (!view.is_directory(prefix)) {
      // "3.11" stands for the newest 3.11.x, and a longer number is a larger one.
      const std::vector<std::string> releases = view.glob(installed, version + ".*");
      if (releases.empty()) {
        throw Failure(prefix + ": pyenv selects this Python, which is not installed");
      }
      prefix = std::ranges::max(releases, {},
                                [](const std::string& path) { return std::pair(path.size(), path); });
    }
    if (std::string interpreter = fs::join_path(prefix + "/bin", name); view.is_file(interpreter)) {
      return interpreter;
    }
  }
  return std::nullopt;
}

std::optional<std::string> python_on_path(const fs::View& view, const Variables& variables) {
  const std::string search_path = value_of(variables, "PATH");
  for (const std::string_view folder : split(search_path, ":")) {
    for (const std::string_view name : {"python3", "python"}) {
      std::string candidate = view.tidy(fs::join_path(folder, name));
      if (!is_executable(view, candidate)) {
        continue;
      }
      if (!is_script(view, candidate)) {
        return candidate;
      }
      const std::optional<std::string> root = pyenv_root_of(view, candidate);
      if (!root) {
        throw Failure(candidate + ": a wrapper script; give the Python environment as the target");
      }
      if (auto interpreter = behind_pyenv(view, *root, name, variables)) {
        return interpreter;
      }
    }
  }
  return std::nullopt;
}

/// Folders that are large and hold no environment that anything runs. Package caches hold interpreters.
bool is_worth_entering(const fs::View& view, const std::string& folder) {
  const std::string_view name = fs::name_of(folder);
  if (name == "pkgs") {
    return !view.exists(folder + "/urls.txt") && !view.exists(folder + "/../conda-meta");
  }
  return name != "site-packages" && name != "dist-packages" && name != "node_modules" && name != ".git" &&
         name != "include" && !folder.ends_with("/.cache/uv") && !folder.ends_with("/.cache/pip") &&
         folder != "/var/lib/docker" && folder != "/var/lib/containers";
}

}  // namespace

std::optional<std::string> active_python(const fs::View& view, const Variables& variables) {
  if (const std::string venv = value_of(variables, "VIRTUAL_ENV"); !venv.empty()) {
    if (!view.is_directory(venv)) {
      throw Failure(venv + ": VIRTUAL_ENV names this folder, which is not there");
    }
    return view.tidy(venv);
  }
  // A conda environment need not have a Python.
  if (const std::string conda = value_of(variables, "CONDA_PREFIX");
      !conda.empty() && view.exists(conda + "/bin/python")) {
    return view.tidy(conda);
  }
  return python_on_path(view, variables);
}

std::vector<std::string> installed_pythons(const fs::View& view, int max_depth, const Control& control) {
  std::vector<std::string> found;
  std::set<std::string> interpreters;
  fs::walk(view, "/", control, [&](const std::string& path, const DirectoryEntry& entry) {
    if (entry.type == FileType::directory) {
      if (view.is_file(path + "/pyvenv.cfg") && view.is_directory(path + "/bin")) {
        found.push_back(path);
        return false;
      }
      return std::ranges::count(path, '/') <= max_depth && is_worth_entering(view, path);
    }
    // Links to an interpreter lead to the same environment as the file itself.
    if (is_python_name(entry.name) && fs::name_of(fs::parent_of(path)) == "bin" &&
        is_executable(view, path) && !is_script(view, path) &&
        interpreters.insert(view.real_path(path)).second) {
      found.push_back(view.real_path(path));
    }
    return false;
  });
  return found;
}

}  // namespace elfcheck::target
