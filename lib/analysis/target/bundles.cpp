#include "target/bundles.hpp"

#include <array>

#include "elf/store.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "support/release.hpp"

namespace elfcheck::target {
namespace {

using Paths = std::vector<std::string>;

/// What a user who unpacked the archive would name: its one folder, or its folders of libraries side by side.
Paths targets_in_archive(const fs::View& view, std::string top) {
  const auto contents = [&] {
    Paths paths = view.glob(top, "*");
    std::erase(paths, top + "/__MACOSX");
    return paths.empty() ? view.glob(top, ".*") : paths;
  };
  const auto is_layout = [](const std::string& path) {
    return has(Paths{"bin", "lib", "lib64", "targets", "nvidia"}, fs::name_of(path)) ||
           is_library_name(fs::name_of(path)) || path.ends_with(".dist-info");
  };
  const auto is_folder = [&](const std::string& path) {
    return view.resolve_link(path) && view.resolve_link(path)->status.type == FileType::directory;
  };
  while (contents().size() == 1 && is_folder(contents()[0]) && !is_layout(contents()[0])) {
    top = contents()[0];
  }
  Paths folders = contents();
  if (std::ranges::any_of(folders, is_layout)) {
    return {top};
  }
  std::erase_if(folders, [&](const std::string& path) {
    return !is_folder(path) ||
           std::ranges::all_of(std::array{"*.so*", "lib*/*.so*", "*/lib/*.so*", "pyvenv.cfg"},
                               [&](const char* glob) { return view.glob(path, glob).empty(); });
  });
  return folders.empty() ? Paths{top} : folders;
}

/// A jar has a build of its library for each system, of which Java loads the one for this.
Paths libraries_in_jar(const fs::View& view, const std::string& top, const Control& control) {
  const elf::Store store;
  const elf::Object* own = store.find(view, "/bin/sh");
  const auto c_library_of = [](const elf::Object& file) {
    const auto found = std::ranges::find_if(file.dynamic.dependencies, [](const elf::Dependency& each) {
      return each.name.starts_with("libc.");
    });
    return found == file.dynamic.dependencies.end() ? "" : found->name;
  };
  Paths for_machine;
  Paths for_system;
  fs::walk(view, top, control, [&](const std::string& path, const DirectoryEntry& entry) {
    const elf::Object* file =
        entry.type == FileType::regular && is_library_name(entry.name) ? store.find(view, path) : nullptr;
    if (file != nullptr && (own == nullptr || file->header.same_machine(own->header))) {
      for_machine.push_back(path);
      for_system.insert(for_system.end(), own != nullptr && c_library_of(*file) == c_library_of(*own) ? 1 : 0,
                        path);
    }
    return true;
  });
  return !for_system.empty() ? for_system : !for_machine.empty() ? for_machine : Paths{top};
}

}  // namespace

Paths mount_archive(OpenedSystem& system, const OpenedSystem& archive, const fs::View& outer,
                    const std::string& path, const Control& control) {
  const std::string place = outer.is_file(path) ? outer.real_path(path) : "/archive";
  Subject& subject = system.subject;
  subject.files = fs::mount(subject.files, archive.subject.files, place);
  subject.assumptions.push_back(archive.name + " was read as if it were unpacked into a folder " + place +
                                ", which is what commands act on.");
  const fs::View view(subject.files);
  return view.is_directory(place + "/META-INF") || path.ends_with(".jar")
             ? libraries_in_jar(view, place, control)
             : targets_in_archive(view, place);
}

}  // namespace elfcheck::target
