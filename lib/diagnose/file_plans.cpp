// Plans for ELF files: named one by one, in folders of libraries, or anywhere in a tree.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/plans.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "stack/lookalike.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

void add_note(Analysis& analysis, const char* code, const std::string& path, std::string message) {
  analysis.findings.push_back(
      {.code = code, .severity = Severity::note, .message = std::move(message), .object = path});
}

StringSet real_system_folders(const Analysis& analysis) {
  StringSet folders;
  for (const std::string& folder : system_library_folders(analysis)) {
    folders.insert(analysis.view().real_path(folder));
  }
  return folders;
}

/// Reads the files in parallel, and gives null for those that cannot be planned, with a note where due.
std::vector<const elf::Object*> read_candidates(Analysis& analysis, const std::vector<std::string>& paths) {
  std::vector<IoResult<const elf::Object*>> opened(paths.size(), nullptr);
  analysis.control.for_each(paths.size(), [&](std::size_t i) {
    const auto node = analysis.view().resolve(paths[i]);
    if (node && node->status.type == FileType::regular &&
        ((node->status.mode & 0111U) != 0 || stack::is_library_name(fs::name_of(paths[i])) ||
         analysis.subject.place != Subject::Place::image)) {
      opened[i] = analysis.store().open(analysis.view(), *node);
    }
  });
  std::vector<const elf::Object*> objects(paths.size());
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string& path = paths[i];
    const elf::Object* object = opened[i] ? *opened[i] : nullptr;
    if (!opened[i]) {
      add_note(analysis, "not-analysed", path, path + " cannot be read: " + describe(opened[i].error()));
    } else if (object != nullptr && object->readability == elf::Readability::damaged) {
      add_note(analysis, "damaged-file", path, path + " is damaged: " + object->damage);
    } else if (object != nullptr && object->is_readable()) {
      objects[i] = object->is_program() || object->is_shared_library() ? object : nullptr;
    } else if (const std::string_view name = fs::name_of(path);
               name.starts_with("lib") && stack::is_library_name(name)) {
      // A name without a version is for the build-time linker, which reads scripts too.
      const std::string what = stack::describe_lookalike(analysis.view(), path);
      if (contains(what, "flattened") || (!what.empty() && object != nullptr && !name.ends_with(".so"))) {
        add_note(analysis, contains(what, "symlink") ? "broken-link" : "damaged-file", path,
                 path + " is " + what);
      }
    }
  }
  return objects;
}

std::vector<std::string> files_in(const Analysis& analysis, const std::string& folder) {
  std::vector<std::string> paths;
  if (const auto entries = analysis.view().list(folder)) {
    for (const DirectoryEntry& entry : *entries) {
      if (entry.type != FileType::directory) {
        paths.push_back(fs::join_path(folder, entry.name));
      }
    }
  }
  return paths;
}

/// Says whether the folder holds any program or library.
bool plan_one_folder(Analysis& analysis, const std::string& folder, StringSet& planned) {
  const fs::View& view = analysis.view();
  const std::vector<std::string> paths = files_in(analysis, folder);
  const std::vector<const elf::Object*> objects = read_candidates(analysis, paths);
  const bool is_system = real_system_folders(analysis).contains(view.real_path(folder));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (objects[i] == nullptr) {
      continue;
    }
    if (objects[i]->is_program()) {
      if (planned.insert(view.real_path(paths[i])).second) {
        analysis.plans.push_back({.role = Plan::Role::command, .name = paths[i], .path = paths[i]});
      }
      continue;
    }
    if (folder.find_first_of(":;") != std::string::npos) {
      throw Failure(folder + ": a search path cannot hold a folder with a colon or semicolon in its name");
    }
    // The loader itself has a link among the programs, which does not make theirs a folder of libraries.
    if (!folder.ends_with("bin") || fs::name_of(paths[i]).starts_with("lib")) {
      add_once(analysis.folders, folder);
    }
    // A library is asked for by its soname, so the first copy on the path is the one that loads.
    const std::optional<std::string>& soname = objects[i]->dynamic.soname;
    const bool by_name = soname && has(analysis.folders, folder) && !contains(*soname, "/") &&
                         analysis.store().find(view, fs::join_path(folder, *soname)) != nullptr;
    const std::string request = by_name ? *soname : paths[i];
    if (planned.insert(by_name ? request : view.real_path(request)).second) {
      analysis.plans.push_back({.kind = Plan::Kind::library,
                                .role = is_system ? Plan::Role::system_library : Plan::Role::folder_library,
                                .name = "dlopen " + request,
                                .path = paths[i],
                                .request = request});
    }
  }
  return std::ranges::any_of(objects, [](const elf::Object* object) { return object != nullptr; });
}

StringSet planned_files(const Analysis& analysis) {
  StringSet planned;
  for (const Plan& plan : analysis.plans) {
    const bool by_name =
        plan.kind == Plan::Kind::library && !plan.request.empty() && plan.request != plan.path;
    planned.insert(by_name ? plan.request : analysis.view().real_path(plan.path));
  }
  for (const Python& python : analysis.pythons) {
    for (const stack::Package& package : python.packages.importable) {
      for (const stack::Extension& extension : package.extensions) {
        if (extension.importable) {
          planned.insert(analysis.view().real_path(extension.path));
        }
      }
    }
  }
  return planned;
}

const elf::Object* native_program(const Analysis& analysis) {
  const elf::Object* shell = analysis.store().find(analysis.view(), "/bin/sh");
  return shell != nullptr ? shell : analysis.store().find(analysis.view(), "/usr/bin/env");
}

}  // namespace

void plan_file(Analysis& analysis, const Target& target) {
  const auto opened = analysis.store().open(analysis.view(), target.path);
  if (!opened) {
    throw Failure(target.path + ": " + describe(opened.error()));
  }
  const elf::Object& object = **opened;
  if (!object.is_readable()) {
    throw Failure(target.path + ": " + (object.damage.empty() ? "not an ELF file" : object.damage));
  }
  if (!object.is_program() && !object.is_shared_library()) {
    throw Failure(target.path + ": an ELF file that is neither a program nor a shared library");
  }
  analysis.plans.push_back({.kind = object.is_program() ? Plan::Kind::program : Plan::Kind::library,
                            .name = (object.is_program() ? "" : "dlopen ") + target.path,
                            .path = target.path,
                            .request = object.is_program() ? target.program_name : target.path,
                            .then_calls = true});
}

void plan_folder(Analysis& analysis, const std::string& folder) {
  const fs::View& view = analysis.view();
  StringSet planned = planned_files(analysis);
  StringSet visited{view.real_path(folder)};
  const std::size_t first_note = analysis.findings.size();
  const bool has_own_files = plan_one_folder(analysis, folder, planned);
  std::vector<std::string_view> layouts{"nvidia/*/lib"};
  if (!has_own_files || fs::name_of(folder) == "nvidia") {
    layouts = {"lib64", "lib", "targets/*/lib", "*/lib", "*/lib64", "nvidia/*/lib", "bin"};
  }
  bool found = has_own_files;
  for (const std::string_view layout : layouts) {
    for (const std::string& inner : view.glob(folder, layout)) {
      if (visited.insert(view.real_path(inner)).second) {
        found = plan_one_folder(analysis, inner, planned) || found;
      }
    }
  }
  if (found) {
    return;
  }
  const std::size_t before = analysis.plans.size();
  analysis.findings.resize(first_note);
  plan_tree(analysis, folder);
  if (analysis.plans.size() == before) {
    throw Failure(
        folder + ": no program or shared library in this folder" +
        (analysis.findings.size() > first_note ? "; " + analysis.findings[first_note].message : ""));
  }
}

void plan_tree(Analysis& analysis, const std::string& folder) {
  const fs::View& view = analysis.view();
  std::vector<std::string> paths;
  const auto unreadable =
      fs::walk(view, folder, analysis.control, [&](const std::string& path, const DirectoryEntry& entry) {
        const bool is_link = entry.type == FileType::symlink;
        if (stack::is_library_name(entry.name) && entry.type != FileType::directory) {
          analysis.catalog.add_file(path);
        }
        // A link in a folder of programs is a command; any other leads to a file that has its own turn.
        if (entry.type == FileType::regular || (is_link && fs::parent_of(path).ends_with("bin"))) {
          paths.push_back(path);
        }
        // Detached debugging information looks like the file that it describes.
        return !path.ends_with("/lib/debug");
      });
  for (const fs::UnreadableFolder& failed : unreadable) {
    add_note(analysis, "not-analysed", failed.path,
             failed.path + " cannot be read: " + describe(failed.error));
  }

  const std::vector<const elf::Object*> objects = read_candidates(analysis, paths);
  const StringSet system_folders = real_system_folders(analysis);
  const elf::Object* native = native_program(analysis);
  StringSet planned = planned_files(analysis);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string& path = paths[i];
    const elf::Object* object = objects[i];
    if (object == nullptr || !planned.insert(view.real_path(path)).second) {
      continue;
    }
    const bool is_foreign = native != nullptr && !native->header.same_machine(object->header);
    if (object->is_shared_library()) {
      const bool is_system = object->dynamic.soname && !is_foreign &&
                             system_folders.contains(view.real_path(fs::parent_of(path)));
      analysis.plans.push_back({.kind = Plan::Kind::library,
                                .role = is_system ? Plan::Role::system_library : Plan::Role::plug_in,
                                .name = "dlopen " + path,
                                .path = path,
                                .request = path});
    } else if (is_foreign && object->interpreter && !view.exists(*object->interpreter)) {
      add_note(
          analysis, "not-analysed", path,
          fmt::format("{} is for {}, which has no loader here", path, elf::machine_name(object->header)));
    } else {
      const bool is_command = fs::parent_of(path).ends_with("bin");
      analysis.plans.push_back({.role = is_command ? Plan::Role::command : Plan::Role::helper_program,
                                .name = path,
                                .path = path});
    }
  }
}

}  // namespace elfcheck::diagnose
