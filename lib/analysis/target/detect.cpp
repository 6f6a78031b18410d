#include "target/detect.hpp"

#include <elf.h>

#include <algorithm>

#include "fs/path.hpp"
#include "shell/interpreter_line.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::target {
namespace {

bool has_interpreter(const fs::View& view, const std::string& prefix) {
  return std::ranges::any_of(view.glob(prefix, "bin/python*"),
                             [](const std::string& path) { return is_python_name(fs::name_of(path)); });
}

// A venv whose interpreter link is dead, or a copied prefix, still has packages to check.
bool is_python_prefix(const fs::View& view, const std::string& folder) {
  return view.is_file(fs::join_path(folder, "pyvenv.cfg")) ||
         !view.glob(folder, "lib*/python*/site-packages").empty() || has_interpreter(view, folder);
}

bool is_site_packages(const std::string& folder, const std::vector<DirectoryEntry>& entries) {
  const std::string_view name = fs::name_of(folder);
  return name == "site-packages" || name == "dist-packages" ||
         std::ranges::any_of(entries,
                             [](const DirectoryEntry& entry) { return entry.name.ends_with(".dist-info"); });
}

Target::Kind kind_of_folder(const fs::View& view, const std::string& given, const std::string& folder) {
  const auto entries = view.list(folder);
  if (!entries) {
    throw Failure(given + ": " + describe(entries.error()));
  }
  if (entries->empty()) {
    throw Failure(given + ": the folder is empty");
  }
  if (is_site_packages(folder, *entries)) {
    return Target::Kind::site_packages;
  }
  return is_python_prefix(view, folder) ? Target::Kind::python_environment : Target::Kind::folder;
}

/// As opposed to a program of that name with nothing around it.
bool has_environment(const fs::View& view, const std::string& interpreter) {
  const std::string prefix(fs::parent_of(fs::parent_of(interpreter)));
  const std::string real = view.real_path(interpreter);
  return view.exists(prefix + "/pyvenv.cfg") || view.exists(prefix + "/conda-meta") ||
         !view.glob(fs::parent_of(fs::parent_of(real)), "lib*/python*/os.py*").empty();
}

void require_elf(const fs::View& view, const std::string& path) {
  const auto start = view.read_start(path, SELFMAG);
  if (!start) {
    throw Failure(path + ": " + describe(start.error()));
  }
  if (start->empty()) {
    throw Failure(path + ": the file is empty");
  }
  if (start->starts_with("#!")) {
    throw Failure(path + ": a script, not an ELF file; check its interpreter instead");
  }
  if (*start != ELFMAG) {
    throw Failure(path + ": not an ELF file, a wheel, an image or a snapshot");
  }
}

}  // namespace

bool is_python_name(std::string_view name) {
  constexpr std::string_view kStem = "python";
  if (!name.starts_with(kStem)) {
    return false;
  }
  // What follows is a version, then the ABI flags of debug, pymalloc and free-threaded builds.
  const std::string_view version = name.substr(kStem.size(), name.find_last_not_of("dmt") + 1 - kStem.size());
  return version.find_first_not_of("0123456789.") == std::string_view::npos;
}

bool is_python_script(const fs::View& view, const std::string& path) {
  if (!path.ends_with(".py") || !view.is_file(path)) {
    return false;
  }
  const auto start = view.read_start(path, SELFMAG);
  return start && *start != ELFMAG;
}

bool is_root_filesystem(const fs::View& view) {
  // A prefix may bring etc, lib and a loader of its own.
  if (!view.exists("/usr") && (view.exists("/conda-meta") || view.exists("/pyvenv.cfg"))) {
    return false;
  }
  if (view.exists("/etc/os-release") || view.exists("/usr/lib/os-release") || view.exists("/etc/passwd") ||
      view.exists("/etc/ld.so.cache")) {
    return true;
  }
  // /usr has a loader in lib too, beside folders that no root has.
  const bool looks_like_usr = view.exists("/share") && !view.exists("/usr");
  return !looks_like_usr &&
         (!view.glob("/", "lib*/ld-*.so*").empty() || !view.glob("/", "lib*/ld64.so*").empty());
}

std::vector<Target> detect_targets(const fs::View& view, const std::string& path, const Options& options) {
  const auto node = view.resolve(path);
  if (!node) {
    const auto link = view.read_link(path);
    // That the interpreter is gone is a finding about its venv.
    if (const std::string prefix = view.tidy(fs::join_path(fs::parent_of(path), ".."));
        link && is_python_name(fs::name_of(path)) && view.is_file(prefix + "/pyvenv.cfg")) {
      return {{.kind = Target::Kind::python_environment, .path = prefix}};
    }
    throw Failure(path + ": " + describe(node.error()) + (link ? " (a link to " + *link + ")" : ""));
  }
  const std::string absolute = view.tidy(path);
  if (node->status.type == FileType::directory) {
    if (fs::is_within(node->real_path, "/proc")) {
      throw Failure(path +
                    ": elfcheck does not read running processes. Name the program, as /proc/PID/exe does");
    }
    std::vector<Target> targets{
        {.kind = kind_of_folder(view, path, absolute), .path = absolute, .starts_programs = true}};
    if (options.all) {
      targets.push_back({.kind = Target::Kind::whole_tree, .path = absolute});
    }
    return targets;
  }
  if (node->status.type != FileType::regular) {
    throw Failure(path + ": not a regular file or a folder");
  }
  // That a script's interpreter is gone is a finding.
  if (shell::lost_interpreter_of(view, path).empty()) {
    require_elf(view, path);
  }
  // Whoever names an environment's own interpreter asks about the environment.
  if ((is_python_name(fs::name_of(absolute)) || is_python_name(fs::name_of(node->real_path))) &&
      (!options.imports.empty() || (options.dlopen.empty() && has_environment(view, absolute)))) {
    return {{.kind = Target::Kind::python_environment, .path = absolute}};
  }
  return {{.kind = Target::Kind::elf_file, .path = absolute, .program_name = path == absolute ? "" : path}};
}

}  // namespace elfcheck::target
