#include "facts/contents.hpp"

#include <algorithm>
#include <map>

#include "cuda/names.hpp"
#include "facts/facts.hpp"
#include "facts/launchers.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "shell/interpreter_line.hpp"
#include "support/failure.hpp"
#include "target/detect.hpp"

namespace elfcheck::facts {
namespace {

class Finder {
 public:
  Finder(const Facts& facts, const Contents* earlier)
      : facts_(facts), view_(facts.view()), earlier_(earlier) {}

  Contents find() && {
    std::vector<Target> targets = facts_.subject.targets;
    std::ranges::stable_sort(targets, {},
                             [](const Target& each) { return each.kind == Target::Kind::whole_tree; });
    for (const Target& target : targets) {
      contents_.targets.emplace_back();
      if (target.kind == Target::Kind::elf_file) {
        add_named_file(target);
      } else if (target.kind == Target::Kind::folder) {
        add_named_folder(target);
      } else if (target.kind == Target::Kind::whole_tree) {
        add_tree(target.path);
      } else if (target.kind == Target::Kind::node_modules) {
        current().files = find_addons(facts_, target);
      } else {
        add_python(target);
      }
    }
    if (!facts_.imports.empty() && contents_.pythons.empty()) {
      throw Failure("--import " + facts_.imports[0] + ": no target is a Python environment");
    }
    mark_linked_libraries();
    return std::move(contents_);
  }

 private:
  TargetContents& current() { return contents_.targets.back(); }

  void mark_linked_libraries() {
    StringSet needed;
    std::vector<std::pair<FoundFile*, const elf::Object*>> libraries;
    for (TargetContents& target : contents_.targets) {
      for (FoundFile& file : target.files) {
        const elf::Object* object = facts_.file(file.path);
        for (const elf::Dependency& dependency : object->dynamic.dependencies) {
          needed.insert(dependency.name);
        }
        if (!file.is_program) {
          libraries.emplace_back(&file, object);
        }
      }
    }
    for (const auto& [file, object] : libraries) {
      file->company.is_linked =
          needed.contains(object->dynamic.soname.value_or(std::string(fs::name_of(file->path))));
    }
  }

  bool is_system_folder(std::string_view folder) {
    if (!system_folders_) {
      system_folders_.emplace();
      for (const std::string& each : system_library_folders(facts_)) {
        system_folders_->insert(view_.real_path(each));
      }
    }
    return system_folders_->contains(view_.real_path(folder));
  }

  /// Says whether no earlier target has it.
  bool claim(const std::string& path) {
    for (const std::string& earlier : std::exchange(covered_, {})) {
      claimed_.insert(view_.real_path(earlier));
    }
    return claimed_.insert(view_.real_path(path)).second;
  }

  void add_unreadable(const std::string& path, std::errc error) {
    current().unusable.push_back({Unusable::Kind::unreadable, path, "cannot be read: " + describe(error)});
  }

  /// Reads the files in parallel, and gives null for those that are no program or library.
  std::vector<const elf::Object*> read_files(const std::vector<std::string>& paths) {
    std::vector<IoResult<const elf::Object*>> opened(paths.size(), nullptr);
    facts_.control.for_each(paths.size(), [&](std::size_t i) {
      const auto node = view_.resolve(paths[i]);
      if (node && node->status.type == FileType::regular &&
          ((node->status.mode & 0111U) != 0 || is_library_name(fs::name_of(paths[i])) ||
           !facts_.is_image())) {
        opened[i] = facts_.store().open(view_, *node);
      }
    });
    std::vector<const elf::Object*> objects(paths.size());
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const std::string& path = paths[i];
      const elf::Object* object = opened[i] ? *opened[i] : nullptr;
      if (!opened[i]) {
        add_unreadable(path, opened[i].error());
      } else if (object != nullptr && object->readability == elf::Readability::damaged) {
        current().unusable.push_back({Unusable::Kind::damaged, path, "is damaged: " + object->damage});
      } else if (object != nullptr && object->is_readable()) {
        objects[i] = object->is_program() || object->is_shared_library() ? object : nullptr;
      } else if (const std::string_view name = fs::name_of(path);
                 name.starts_with("lib") && is_library_name(name)) {
        const std::optional<Lookalike> what = lookalike_at(view_, path);
        const bool was_link = what && what->kind == Lookalike::Kind::flattened_link;
        // A name without a version is for the build-time linker, which reads scripts too.
        const bool leads_nowhere = what && what->kind == Lookalike::Kind::dead_link;
        if (was_link || ((leads_nowhere || (what && object != nullptr)) && !name.ends_with(".so"))) {
          current().unusable.push_back(
              {was_link || leads_nowhere ? Unusable::Kind::broken_link : Unusable::Kind::damaged, path,
               "is " + to_string(*what)});
        }
      }
    }
    return objects;
  }

  void add_named_file(const Target& target) {
    const auto opened = facts_.store().open(view_, target.path);
    if (!opened) {
      throw Failure(target.path + ": " + describe(opened.error()));
    }
    const elf::Object& object = **opened;
    if (object.readability == elf::Readability::not_elf) {
      if (std::string interpreter = shell::lost_interpreter_of(view_, target.path); !interpreter.empty()) {
        current().dead_scripts.push_back({std::move(interpreter), {target.path}, true});
        return;
      }
    }
    if (!object.is_readable()) {
      throw Failure(target.path + ": " + (object.damage.empty() ? "not an ELF file" : object.damage));
    }
    if (!object.is_program() && !object.is_shared_library()) {
      throw Failure(target.path + ": an ELF file that is neither a program nor a shared library");
    }
    covered_.push_back(target.path);
    current().files.push_back({object.is_program(), Role::named, target.path,
                               object.is_program() ? target.program_name : target.path});
  }

  void add_folder_library(const std::string& folder, const std::string& path, const elf::Object& object) {
    if (folder.find_first_of(":;") != std::string::npos) {
      throw Failure(folder + ": a search path cannot hold a folder with a colon or semicolon in its name");
    }
    // A folder of programs may hold a link to the loader, which does not make it a folder of libraries.
    if (!folder.ends_with("bin") || fs::name_of(path).starts_with("lib")) {
      add_once(contents_.folders, folder);
    }
    // A library is asked for by its soname, so the first copy on the path is the one that loads.
    const std::optional<std::string>& soname = object.dynamic.soname;
    const bool by_name = soname && has(contents_.folders, folder) && !contains(*soname, "/") &&
                         facts_.file(fs::join_path(folder, *soname)) != nullptr;
    if (by_name ? claimed_.insert(*soname).second : claim(path)) {
      current().files.push_back({false,
                                 is_system_folder(folder) ? Role::system_library : Role::folder_library, path,
                                 by_name ? *soname : path});
    }
  }

  std::vector<std::string> files_in(const std::string& folder) const {
    std::vector<std::string> paths;
    if (const auto entries = view_.list(folder)) {
      for (const DirectoryEntry& entry : *entries) {
        if (entry.type != FileType::directory) {
          paths.push_back(fs::join_path(folder, entry.name));
        }
      }
    }
    return paths;
  }

  /// Says whether the folder itself holds any program or library.
  bool add_files_in(const std::string& folder) {
    const std::vector<std::string> paths = files_in(folder);
    const std::vector<const elf::Object*> objects = read_files(paths);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (objects[i] != nullptr && !objects[i]->is_program()) {
        add_folder_library(folder, paths[i], *objects[i]);
      } else if (objects[i] != nullptr && claim(paths[i])) {
        current().files.push_back({true, Role::command, paths[i]});
      }
    }
    return std::ranges::any_of(objects, [](const elf::Object* object) { return object != nullptr; });
  }

  void add_folder(const std::string& folder) {
    StringSet visited{view_.real_path(folder)};
    bool found = add_files_in(folder);
    std::vector<std::string_view> layouts{cuda::kWheelLibraryFolders};
    if (!found || fs::name_of(folder) == cuda::kWheelNamespace) {
      layouts = {"lib64", "lib", "targets/*/lib", "*/lib", "*/lib64", cuda::kWheelLibraryFolders, "bin"};
    }
    for (const std::string_view layout : layouts) {
      for (const std::string& inner : view_.glob(folder, layout)) {
        found = (visited.insert(view_.real_path(inner)).second && add_files_in(inner)) || found;
      }
    }
    if (found) {
      return;
    }
    std::vector<Unusable>& unusable = current().unusable;
    unusable.clear();
    add_tree(folder);
    if (current().files.empty()) {
      throw Failure(folder + ": no program or shared library in this folder" +
                    (unusable.empty() ? "" : "; " + unusable[0].path + " " + unusable[0].cause));
    }
  }

  void add_named_folder(const Target& target) {
    const std::size_t folders_before = contents_.folders.size();
    add_folder(target.path);
    if (!target.starts_programs) {
      return;
    }
    const bool is_behind_scripts = has_scripts(facts_, target.path);
    for (FoundFile& file : current().files) {
      file.is_helped_by_folder = file.is_program && contents_.folders.size() > folders_before;
      file.company.is_behind_scripts = is_behind_scripts;
    }
    add_helper_programs(target.path);
    const bool has_programs = std::ranges::any_of(current().files, &FoundFile::is_program);
    for (FoundFile& file : current().files) {
      file.company.has_programs = has_programs;
    }
  }

  void add_programs(const std::vector<std::string>& paths, Role role) {
    const std::vector<const elf::Object*> objects = read_files(paths);
    for (std::size_t i = 0; i < paths.size(); ++i) {
      // A static program loads nothing, and a prefix has many, so they get no note each.
      if (objects[i] != nullptr && objects[i]->is_program() && objects[i]->interpreter && claim(paths[i])) {
        current().files.push_back({true, role, paths[i]});
      }
    }
  }

  void add_helper_programs(const std::string& prefix) {
    const std::string folder = fs::join_path(prefix, "libexec");
    if (!view_.is_directory(folder)) {
      return;
    }
    std::vector<std::string> paths;
    fs::walk(view_, folder, facts_.control, [&](const std::string& path, const DirectoryEntry& entry) {
      const auto node = entry.type == FileType::regular ? view_.resolve(path) : std::errc::invalid_argument;
      if (node && (node->status.mode & 0111U) != 0) {
        paths.push_back(path);
      }
      return true;
    });
    add_programs(paths, Role::helper_program);
  }

  /// People install a prefix for its programs too, whether or not one of those has brought a Python into it.
  void add_programs_of_prefix(const std::string& prefix) {
    const std::vector<std::string> paths = files_in(fs::join_path(prefix, "bin"));
    add_programs(paths, Role::command);
    add_helper_programs(prefix);
    std::map<std::string, std::vector<std::string>> by_interpreter;
    for (const std::string& path : paths) {
      // A script for Perl or another optional interpreter says nothing about this environment.
      if (const std::string lost =
              facts_.file(path) == nullptr ? shell::lost_interpreter_of(view_, path) : "";
          target::is_python_name(fs::name_of(lost))) {
        by_interpreter[lost].push_back(path);
      }
    }
    for (auto& [interpreter, scripts] : by_interpreter) {
      current().dead_scripts.push_back({interpreter, std::move(scripts)});
    }
  }

  void add_tree(const std::string& folder) {
    std::vector<std::string> paths;
    // A package's files are given one by one.
    if (view_.is_file(folder)) {
      paths.push_back(folder);
    }
    const auto unreadable =
        !paths.empty()
            ? std::vector<fs::UnreadableFolder>()
            : fs::walk(view_, folder, facts_.control,
                       [&](const std::string& path, const DirectoryEntry& entry) {
                         if (is_library_name(entry.name) && entry.type != FileType::directory) {
                           contents_.libraries_in_trees.push_back(path);
                         }
                         // A link in a folder of programs is a command; any other leads to a file that has
                         // its own turn.
                         if (entry.type == FileType::regular ||
                             (entry.type == FileType::symlink && fs::parent_of(path).ends_with("bin"))) {
                           paths.push_back(path);
                         }
                         // Detached debugging information looks like the file that it describes.
                         return !path.ends_with("/lib/debug");
                       });
    for (const fs::UnreadableFolder& failed : unreadable) {
      add_unreadable(failed.path, failed.error);
    }
    const std::vector<const elf::Object*> objects = read_files(paths);
    const elf::Object* native = facts_.file("/bin/sh");
    native = native != nullptr ? native : facts_.file("/usr/bin/env");
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const std::string& path = paths[i];
      const elf::Object* object = objects[i];
      if (object == nullptr || !claim(path)) {
        continue;
      }
      const bool is_foreign = native != nullptr && !native->header.same_machine(object->header);
      if (object->is_shared_library()) {
        const bool is_system = object->dynamic.soname && !is_foreign && is_system_folder(fs::parent_of(path));
        current().files.push_back({false, is_system ? Role::system_library : Role::plug_in, path, path});
      } else if (is_foreign && object->interpreter && !view_.exists(*object->interpreter)) {
        current().unusable.push_back(
            {Unusable::Kind::unreadable, path,
             "is for " + elf::machine_name(object->header) + ", which has no loader here"});
      } else {
        current().files.push_back(
            {true, fs::parent_of(path).ends_with("bin") ? Role::command : Role::helper_program, path});
      }
    }
  }

  void add_python(const Target& target) {
    Python& python = contents_.pythons.emplace_back();
    read_python(facts_, target, python);
    if (const std::size_t count = contents_.pythons.size();
        earlier_ != nullptr && count <= earlier_->pythons.size()) {
      python.modules->borrow_from(*earlier_->pythons[count - 1].modules);
    }
    current().python = &python;
    for (const python::Package& package : python.packages.importable) {
      for (const python::Extension& extension : package.extensions) {
        if (extension.importable) {
          covered_.push_back(extension.path);
        }
      }
    }
    if (!facts_.imports.empty()) {
      return;
    }
    const std::string& interpreter = python.environment.interpreter;
    if (!interpreter.empty()) {
      covered_.push_back(interpreter);
    }
    if (target.starts_programs && target.kind == Target::Kind::python_environment &&
        python.checks_all_packages && target.distributions.empty() && !python.environment.lost_interpreter) {
      add_programs_of_prefix(target.path);
    }
    const bool has_nothing =
        interpreter.empty() && python.frameworks.empty() && python.packages_to_check.empty();
    if (has_nothing || (python.frameworks.empty() && target.kind == Target::Kind::site_packages)) {
      // With no framework to load them, wheels of libraries are just folders of libraries.
      const std::string library =
          python.environment.find_file(view_, cuda::kWheelLibraryFolders + std::string("/*.so*"));
      if (!library.empty()) {
        add_folder(std::string(fs::parent_of(fs::parent_of(fs::parent_of(library)))));
      }
    }
    if (has_nothing && current().files.empty() && facts_.subject.targets.size() == 1 &&
        facts_.options.dlopen.empty() && !python.environment.lost_interpreter && target.script.empty()) {
      throw Failure(target.path + ": no interpreter and no extension module to check");
    }
  }

  const Facts& facts_;
  const fs::View& view_;
  const Contents* earlier_;
  Contents contents_;
  /// Real paths and sonames.
  StringSet claimed_;
  /// Paths that are claimed too, and are resolved only if a later target calls for that.
  std::vector<std::string> covered_;
  std::optional<StringSet> system_folders_;
};

}  // namespace

Contents find_contents(const Facts& facts, const Contents* earlier) { return Finder(facts, earlier).find(); }

}  // namespace elfcheck::facts
