#include "fixes/harm.hpp"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

using ObstacleKind = Obstacle::Kind;
using Harm = std::optional<Obstacle>;

bool is_prefix(const fs::View& view, const std::string& folder) {
  const auto holds = [&](const char* name) {
    return if_known([&] { return view.exists(fs::join_path(folder, name)); }, false);
  };
  return holds("pyvenv.cfg") || holds("conda-meta");
}

/// The nearest venv or conda prefix at or above a real path, or else the site folder; empty if there is none.
std::string environment_of(const fs::View& view, const std::string& real_path) {
  std::string site;
  for (std::string folder = real_path; folder.size() > 1; folder = fs::parent_of(folder)) {
    if (is_prefix(view, folder)) {
      return folder;
    }
    if (folder.ends_with("/site-packages") || folder.ends_with("/dist-packages")) {
      site = folder;
    }
  }
  return site;
}

/// A folder in full. A link to a file keeps its own place, as a venv's python leads into another environment.
std::string place_of(const fs::View& view, const std::string& path) {
  return view.is_directory(path) ? view.real_path(path) : entry_path(view, path);
}

bool is_named(const Facts& facts, const std::string& environment) {
  const fs::View& view = facts.view();
  for (const Target& target : facts.subject.targets) {
    const std::string place = place_of(view, target.path);
    if (environment_of(view, place) == environment ||
        (target.kind == Target::Kind::whole_tree && fs::is_within(environment, place))) {
      return true;
    }
  }
  // A system Python has several site folders, the user's among them. A venv only borrows those.
  for (const Python& python : facts.contents->pythons) {
    const python::Environment& own = python.environment;
    const std::string prefix = own.prefix.empty() ? "" : view.real_path(own.prefix);
    const auto is_own_site = [&](const std::string& site) {
      return !has(own.added_folders, site) && view.real_path(site) == environment;
    };
    if (prefix == environment ||
        (!is_prefix(view, prefix) && std::ranges::any_of(own.site_folders, is_own_site))) {
      return true;
    }
  }
  return false;
}

Harm harm_of_editing(const Facts& facts, const std::string& path) {
  const std::string other = other_environment_of(facts, path);
  return other.empty() ? Harm() : Obstacle{ObstacleKind::other_environment, other};
}

/// Such as /tmp, where another user may put a library of any name.
bool is_open_to_all(const fs::View& view, std::string_view folder) {
  const auto node = view.resolve(folder);
  return node && (node->status.mode & S_IWOTH) != 0 && (node->status.mode & S_ISVTX) != 0;
}

bool is_c_library(const elf::Object* file) {
  return file != nullptr && file->symbols().table.definition_of("__libc_start_main") != nullptr;
}

const loader::LoadedObject* c_library_of(const simulate::Run& run) {
  const std::vector<loader::LoadedObject>& objects = run.process->objects();
  const auto found = std::ranges::find_if(objects, is_c_library, &loader::LoadedObject::file);
  return found == objects.end() ? nullptr : &*found;
}

/// The first function of the C library that a preload of this file would replace; empty if there is none.
std::string function_taken_over(const elf::Object& preload, const elf::Object& c_library) {
  const elf::SymbolTable& own = preload.symbols().table;
  const elf::SymbolTable& theirs = c_library.symbols().table;
  if (own.definition_of("malloc") != nullptr) {
    return "malloc";
  }
  for (std::uint32_t i = 0; i < own.symbols.size(); ++i) {
    const std::string_view name = own.name_of(i);
    // A call to glibc asks for one of glibc's versions, which a symbol of another version does not answer.
    const bool has_own_version =
        !theirs.versions.empty() && i < own.versions.size() && own.versions[i] > VER_NDX_GLOBAL;
    if (!own.symbols[i].is_defined() || own.symbols[i].binding() == STB_LOCAL || has_own_version ||
        name == "_init" || name == "_fini") {
      continue;
    }
    const elf::Symbol* replaced = theirs.definition_of(name);
    if (replaced != nullptr && (replaced->type() == STT_FUNC || replaced->type() == STT_GNU_IFUNC)) {
      return std::string(name);
    }
  }
  return {};
}

/// A preload goes into every program that the shell starts, most of which need only the C library.
Harm harm_to_other_programs(const Facts& facts, const std::string& preload) {
  loader::Settings settings = facts.settings();
  settings.preload = preload;
  const loader::Process plain = loader::Process::exec_neutral(*facts.system, facts.file(preload), settings);
  if (!plain.start_up().succeeded) {
    return Obstacle{ObstacleKind::stops_other_programs, preload};
  }
  // A sanitizer's runtime ends each program into which it comes as a dependency.
  for (const loader::LoadedObject& object : plain.objects()) {
    if (object.file != nullptr && object.via != loader::Via::interpreter && !is_c_library(object.file) &&
        object.file->symbols().table.definition_of("malloc") != nullptr) {
      return Obstacle{ObstacleKind::takes_over, object.path, "malloc"};
    }
  }
  return {};
}

Harm harm_of_preloading(const Facts& facts, const std::string& path, const elf::Object* c_library) {
  const elf::Object* file = facts.file(path);
  if (file != nullptr && c_library != nullptr) {
    if (std::string function = function_taken_over(*file, *c_library); !function.empty()) {
      return Obstacle{ObstacleKind::takes_over, path, std::move(function)};
    }
  }
  if (is_open_to_all(facts.view(), fs::parent_of(path))) {
    return Obstacle{ObstacleKind::shared_folder, std::string(fs::parent_of(path))};
  }
  return if_known([&] { return harm_to_other_programs(facts, path); }, Harm());
}

Harm harm_of_searching(const Facts& facts, const std::string& folder, const loader::LoadedObject* c_library) {
  if (is_open_to_all(facts.view(), folder)) {
    return Obstacle{ObstacleKind::shared_folder, folder};
  }
  // A loader crashes with the libc of any other build, and so would every program in the shell.
  const std::string other = fs::join_path(folder, "libc.so.6");
  const auto is_other_libc = [&] {
    const elf::Object* file = facts.file(other);
    return file != nullptr && file != c_library->file && file->header.same_machine(c_library->file->header);
  };
  if (c_library != nullptr && if_known(is_other_libc, false)) {
    return Obstacle{ObstacleKind::other_c_library, other};
  }
  return {};
}

class Examiner {
 public:
  Examiner(const Facts& facts, const simulate::Run* run) : facts_(facts), view_(facts.view()), run_(run) {}

  Harm operator()(const SetVariable& change) const {
    if (change.how != SetVariable::How::prepend && change.how != SetVariable::How::append) {
      return {};
    }
    const loader::LoadedObject* c_library = run_ != nullptr && run_->process ? c_library_of(*run_) : nullptr;
    for (const std::string& entry : change.entries) {
      if (Harm harm =
              change.name == kPreload
                  ? harm_of_preloading(facts_, entry, c_library != nullptr ? c_library->file : nullptr)
                  : harm_of_searching(facts_, entry, c_library)) {
        return harm;
      }
    }
    return {};
  }

  Harm operator()(const Relink& change) const {
    // The links of one folder are next to each other, and a folder may have thousands.
    std::string_view examined;
    for (const facts::BrokenLink& link : change.links) {
      if (std::exchange(examined, fs::parent_of(link.path)) != fs::parent_of(link.path)) {
        if (Harm harm = harm_of_editing(facts_, std::string(examined))) {
          return harm;
        }
      }
    }
    return {};
  }

  Harm operator()(const Permit& change) const {
    const std::string real = view_.real_path(change.path);
    if (real == "/root" || fs::parent_of(real) == "/home") {
      return Obstacle{ObstacleKind::opens_home, real};
    }
    return harm_of_editing(facts_, real);
  }

  Harm operator()(const Remove& change) const {
    // The toolkit's stub is what programs are linked against, so it has a use although it must not be loaded.
    const auto node = view_.resolve_link(change.path);
    const bool has_contents = node && node->status.type == FileType::regular && node->status.size != 0;
    if (has_contents && (change.path.ends_with(".so") || facts_.owners->of(change.path) != nullptr)) {
      return Obstacle{ObstacleKind::file_in_use, change.path};
    }
    return harm_of_editing(facts_, change.path);
  }

  Harm operator()(const Uninstall& change) const {
    const std::string site = view_.real_path(fs::parent_of(change.wheel->metadata_path));
    // RECORD comes from the wheel, and may name any path.
    for (const installed::RecordedFile& library : change.wheel->libraries) {
      const auto node = view_.resolve_link(library.path);
      if (node && (node->status.type == FileType::directory || !fs::is_within(node->real_path, site))) {
        return Obstacle{ObstacleKind::removes_too_much, library.path, change.wheel->name};
      }
    }
    return harm_of_editing(facts_, site);
  }

  Harm operator()(const ChangePackages& change) const {
    return change.home.empty() ? Harm() : harm_of_editing(facts_, change.home);
  }

  Harm operator()(const PatchFile& change) const { return harm_of_editing(facts_, change.path); }

  // These change no file of an environment. The last two are for images, which the user names as a whole.
  Harm operator()(const ReorderImports& /*change*/) const { return {}; }
  Harm operator()(const RunLdconfig& /*change*/) const { return {}; }
  Harm operator()(const DropPreload& /*change*/) const { return {}; }
  Harm operator()(const ConvertLineEndings& /*change*/) const { return {}; }
  Harm operator()(const RemoveMountPoints& /*change*/) const { return {}; }

 private:
  const Facts& facts_;
  const fs::View& view_;
  const simulate::Run* run_;
};

}  // namespace

std::optional<Obstacle> harm_of(const Facts& facts, const Change& change, const simulate::Run* run) {
  return std::visit(Examiner(facts, run), change);
}

std::string other_environment_of(const Facts& facts, const std::string& path) {
  const Subject& subject = facts.subject;
  const bool is_whole_root =
      subject.place == Subject::Place::root && std::ranges::none_of(subject.targets, &Target::is_named);
  if (facts.is_image() || is_whole_root) {
    return {};
  }
  const std::string environment = environment_of(facts.view(), place_of(facts.view(), path));
  return environment.empty() || is_named(facts, environment) ? "" : environment;
}

}  // namespace elfcheck::fixes
