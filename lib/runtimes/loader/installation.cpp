#include "loader/installation.hpp"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::size_t kMaxListSize = std::size_t{1} << 20;

std::string contents_or_nothing(IoResult<std::string> contents) {
  return contents ? *std::move(contents) : std::string();
}

std::vector<std::string> read_preloads(const fs::View& view) {
  std::vector<std::string> names;
  const std::string text =
      contents_or_nothing(fs::read_without_comments(view, "/etc/ld.so.preload", kMaxListSize));
  for (const std::string_view name : split(text, ": \t\n")) {
    if (!name.empty()) {
      names.emplace_back(name);
    }
  }
  return names;
}

// The interpreters of the target's own programs come first, then the usual names.
std::vector<std::string> likely_loaders(const System& system, const elf::Object* like) {
  std::vector<std::string> paths;
  for (const char* program : {"/bin/sh", "/usr/bin/env"}) {
    const elf::Object* file = system.store().find(system.view(), program);
    if (file != nullptr && file->interpreter) {
      add_once(paths, *file->interpreter);
    }
  }
  if (like != nullptr && like->interpreter) {
    add_once(paths, *like->interpreter);
  }
  for (const Machine& machine : all_machines()) {
    if (like != nullptr && find_machine(like->header) != &machine) {
      continue;
    }
    add_once(paths, std::string(machine.glibc_interpreter));
    add_once(paths, "/lib/ld-musl-" + std::string(machine.musl_name) + ".so.1");
    // A sysroot may lack the link that programs name.
    for (const char* directory : {"/lib", "/lib64", "/usr/lib", "/usr/lib64"}) {
      add_once(paths, fs::join_path(directory, fs::name_of(machine.glibc_interpreter)));
    }
  }
  return paths;
}

}  // namespace

System::System(std::shared_ptr<const fs::View> view, std::shared_ptr<const elf::Store> store)
    : view_(std::move(view)), store_(std::move(store)), shared_(std::make_unique<Shared>()) {}

System::System(std::shared_ptr<const fs::View> view, const System& original)
    : System(std::move(view), original.store_) {
  shared_->builds = original.shared_->builds;
}

System::~System() = default;

const Linkage& LoaderBuild::linkage_of(const elf::Object& file) const {
  return *linkages.get(&file, [&] { return std::make_unique<const Linkage>(file, traits); });
}

Installation::Installation(const System& system, std::string path, const elf::Object& file,
                           const LoaderBuild& build)
    : view_(system.view()),
      path_(std::move(path)),
      file_(file),
      build_(build),
      cache_(traits().musl ? "" : contents_or_nothing(fs::read_public(view_, kCachePath)), *traits().machine),
      subfolders_(capability_subfolders(traits())) {
  for (const std::string& name : configured_defaults()) {
    default_directories_.push_back(&directory(name + "/"));
  }
  if (!traits().musl) {
    preloads_ = read_preloads(view_);
  }
}

std::vector<std::string> Installation::configured_defaults() const {
  if (!traits().musl) {
    return traits().default_directories;
  }
  const std::string_view prefix = path_.starts_with('/') ? fs::parent_of(fs::parent_of(path_)) : "/";
  const auto text = fs::read_public(
      view_, fs::join_path(prefix, "etc/ld-musl-" + std::string(traits().machine->musl_name) + ".path"),
      kMaxListSize);
  if (!text) {
    return text.error() == std::errc::no_such_file_or_directory ? traits().default_directories
                                                                : std::vector<std::string>();
  }
  std::vector<std::string> directories;
  for (const std::string_view name : split(*text, ":\n")) {
    if (!name.empty()) {
      directories.emplace_back(name);
    }
  }
  return directories;
}

const Directory& Installation::directory(const std::string& prefix) const {
  return directories_.get(prefix, [&] {
    const auto node = view_.resolve(prefix + ".");
    Directory found{prefix, static_cast<bool>(node), node ? std::errc{} : node.error()};
    for (const Subfolder& subfolder : subfolders_) {
      if (found.exists && view_.is_directory(prefix + subfolder.path)) {
        found.subfolders.push_back(subfolder);
      }
    }
    return found;
  });
}

const Cache::Choice& Installation::cached(const std::string& name, int cpu_level) const {
  return choices_.at(static_cast<std::size_t>(cpu_level)).get(name, [&] {
    return cache_.choose(name, traits(), cpu_level);
  });
}

std::optional<bool> is_built_for_musl(const elf::Object& file) {
  for (const elf::Dependency& dependency : file.dynamic.dependencies) {
    if (dependency.name == "libc.so" || dependency.name.starts_with("libc.musl-")) {
      return true;
    }
    if (dependency.name == "libc.so.6") {
      return false;
    }
  }
  return std::nullopt;
}

std::vector<std::string> oversized_settings(const fs::View& view) {
  std::vector<std::string> paths;
  for (const auto& [path, limit] :
       {std::pair<std::string_view, std::size_t>(kCachePath, fs::View::kMaxTextSize),
        {"/etc/ld.so.preload", kMaxListSize},
        {"/etc/ld.so.conf", kMaxListSize}}) {
    if (const auto node = view.resolve(path); node && node->status.size > limit) {
      paths.emplace_back(path);
    }
  }
  return paths;
}

const Installation* installation_at(const System& system, const std::string& path) {
  const auto install = [&]() -> std::unique_ptr<const Installation> {
    const elf::Object* file = system.store().find(system.view(), path);
    if (file == nullptr) {
      return nullptr;
    }
    const auto& build = system.shared().builds->get(file, [&] {
      auto traits = probe_traits(system.view(), path, *file);
      return std::unique_ptr<const LoaderBuild>(traits ? new LoaderBuild{*std::move(traits)} : nullptr);
    });
    return build ? std::make_unique<const Installation>(system, path, *file, *build) : nullptr;
  };
  return system.shared().installations.get(path, install).get();
}

const Installation* installation_for(const System& system, const elf::Object* like) {
  const std::optional<bool> musl = like == nullptr ? std::nullopt : is_built_for_musl(*like);
  const Installation* other_libc = nullptr;
  for (const std::string& path : likely_loaders(system, like)) {
    const Installation* found = installation_at(system, path);
    if (found == nullptr || (like != nullptr && !like->header.same_machine(found->file().header))) {
      continue;
    }
    if (!musl || *musl == found->traits().musl) {
      return found;
    }
    other_libc = other_libc == nullptr ? found : other_libc;
  }
  // It is what the target would try the file with, and its errors are the real ones.
  return other_libc;
}

}  // namespace elfcheck::loader
