// A session's questions about single files.
#include "api/session_state.hpp"
#include "facts/packages.hpp"
#include "fs/path.hpp"
#include "loader/cache.hpp"
#include "why/views.hpp"

namespace elfcheck {
namespace {

template <typename T>
T value_at(const std::string& path, IoResult<T> result) {
  if (!result) {
    throw Failure(path + ": " + describe(result.error()));
  }
  return *std::move(result);
}

/// The path must lead somewhere, which bounds the links.
void add_links(const fs::View& view, const std::string& path, std::vector<Link>& links) {
  std::string folder = "/";
  for (const std::string_view name : split(path, "/")) {
    const std::string next = fs::join_path(folder, name);
    if (const auto text = name.empty() ? std::errc::invalid_argument : view.read_link(next)) {
      links.push_back({next, *text});
      add_links(view, fs::join_path(folder, *text), links);
    }
    folder = view.real_path(next);
  }
}

}  // namespace

Result<FileView> Session::file(const std::string& path) const {
  return state_->ask_of_files([&](const Facts& facts) { return commands::view_of(facts, path); });
}

bool Session::is_on_host() const {
  const target::Opened& opened = state_->target->opened();
  return !opened.snapshot && opened.system.subject.place == Subject::Place::host;
}

Result<std::vector<std::string>> Session::named_paths() const {
  return state_->ask_of_files([&](const Facts& facts) {
    std::vector<std::string> paths;
    for (const Target& target : facts.subject.targets) {
      if ((target.is_named && !state_->target->opened().paths.empty()) || !target.distributions.empty()) {
        add_once(paths, target.path);
      }
    }
    return paths;
  });
}

Result<Entry> Session::resolve(const std::string& path) const {
  return state_->ask_of_files([&](const Facts& facts) {
    fs::Node node = value_at(path, facts.view().resolve(path));
    Entry entry{std::move(node.real_path), node.status};
    if (entry.real_path != path) {
      add_links(facts.view(), fs::join_path(facts.view().working_directory(), path), entry.links);
    }
    return entry;
  });
}

Result<std::vector<DirectoryEntry>> Session::list(const std::string& path) const {
  return state_->ask_of_files([&](const Facts& facts) { return value_at(path, facts.view().list(path)); });
}

Result<std::shared_ptr<const File>> Session::read(const std::string& path) const {
  return state_->ask_of_files([&](const Facts& facts) { return value_at(path, facts.view().open(path)); });
}

Result<std::optional<Package>> Session::package_of(const std::string& path) const {
  return state_->ask_of_files([&](const Facts& facts) {
    const std::optional<Package> owner = facts.owners->package_of(facts.view().tidy(path));
    const facts::Installed installed =
        owner ? facts::Installed() : facts::installed_with(facts, facts.view().tidy(path));
    return !installed ? owner
                      : Package{installed.name(), installed.version(),
                                installed.conda != nullptr ? Package::Manager::conda : Package::Manager::pip};
  });
}

Result<std::string> Session::loader_cache(const std::vector<LoadedFile>& files) const {
  return state_->ask_of_files([&](const Facts& facts) {
    std::vector<loader::CacheEntry> entries;
    const loader::Machine* first = nullptr;
    for (const LoadedFile& file : files) {
      const elf::Object* object = facts.file(file.path);
      const loader::Machine* machine = object != nullptr ? loader::find_machine(object->header) : nullptr;
      if (machine == nullptr) {
        throw Failure(file.path + ": not a library for a known machine");
      }
      first = first != nullptr ? first : machine;
      entries.push_back({machine->cache_flags, file.name, file.path});
    }
    return first == nullptr ? std::string() : loader::write_cache(std::move(entries), *first);
  });
}

}  // namespace elfcheck
