#include "needs/shipment.hpp"

#include <elf.h>

#include <array>

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

constexpr int kMaxFolderDepth = 64;

std::string reason_for(const Scenario& scenario, const LoadedFile& file) {
  const std::string asker = file.by.empty() ? "the program" : std::string(fs::name_of(file.by));
  if (file.rule == Rule::program || file.rule == Rule::interpreter) {
    return file.rule == Rule::program ? "it is the program" : "it is the loader";
  }
  const auto call = std::ranges::find(scenario.dlopens, file.path, &DlopenCall::path);
  if (call == scenario.dlopens.end()) {
    return file.by.empty() && file.rule == Rule::path ? "it was named or preloaded" : asker + " needs it";
  }
  return call->source == DlopenCall::Source::python ? "Python loads it" : asker + " opens it";
}

}  // namespace

void check_for_stop(const Session& session) {
  if (session.options().stop.stop_requested()) {
    throw Cancelled();
  }
}

bool is_elf_file(const Session& session, const std::string& path) {
  const Result<std::shared_ptr<const File>> file = session.read(path);
  std::array<char, SELFMAG> start{};
  return file && (*file)->read(0, start) && std::string_view(start.data(), start.size()) == ELFMAG;
}

void Shipment::add_entry(NeededFile file) {
  file.outside = !named_.empty() && std::ranges::none_of(named_, [&](const std::string& folder) {
    return fs::is_within(file.path, folder);
  });
  const auto [entry, is_new] = files_.try_emplace(file.path, file);
  if (file.certain && !entry->second.certain) {
    entry->second = std::move(file);
  }
}

std::string Shipment::add_path(const std::string& path, const std::string& reason, bool is_certain,
                               int depth) {
  check_for_stop(session_);
  const Result<Entry> entry = session_.resolve(path);
  if (!entry || entry->status.type == FileType::other) {
    return {};
  }
  const bool is_folder = entry->status.type == FileType::directory;
  for (const Link& link : entry->links) {
    add_entry({link.path, link.text.size(), reason, is_certain, link.text});
  }
  if (!is_folder) {
    add_entry({entry->real_path, entry->status.size, reason, is_certain});
    // A link inside a folder is kept and not followed to another folder, which may be the whole system.
  } else if ((depth == 0 || entry->links.empty()) && depth < kMaxFolderDepth &&
             folders_.insert(entry->real_path).second) {
    const Result<std::vector<DirectoryEntry>> children = session_.list(entry->real_path);
    for (const DirectoryEntry& child : children ? *children : std::vector<DirectoryEntry>()) {
      // Bytecode holds the time of its source, which a copy does not keep.
      if (child.name != "__pycache__") {
        add_path(fs::join_path(entry->real_path, child.name), reason, is_certain, depth + 1);
      }
    }
  }
  return entry->real_path;
}

void Shipment::add_loaded(const Scenario& scenario, const LoadedFile& file, bool is_certain) {
  const std::string real =
      file.path.empty() || file.rule == Rule::assumed
          ? ""
          : add_path(file.path, reason_for(scenario, file), is_certain && !file.rolled_back);
  if (real.empty()) {
    return;
  }
  binaries_.insert(real);
  examined_.insert(real);
  if (file.rule == Rule::cache) {
    add_path("/etc/ld.so.cache", "the loader finds libraries through it", is_certain);
  }
  if (!contains(file.name, "/") && file.rule != Rule::program && file.rule != Rule::interpreter) {
    searched_.push_back(file);
  }
}

/// For a name of which only some parts are known: its like in the folder that it names, or beside the caller.
void Shipment::add_matches(const DlopenCall& call) {
  const std::string_view pattern = fs::name_of(call.name);
  constexpr std::size_t kLeastTelling = 6;
  const bool is_absolute = call.name.starts_with('/') && !contains(fs::parent_of(call.name), "*");
  if (!is_absolute && std::min(pattern.find('*'), pattern.size()) < kLeastTelling) {
    return;
  }
  const std::string folder(fs::parent_of(is_absolute ? call.name : call.caller));
  const Result<std::vector<DirectoryEntry>> entries = session_.list(folder);
  for (const DirectoryEntry& entry : entries ? *entries : std::vector<DirectoryEntry>()) {
    if (glob_matches(pattern, entry.name) && entry.type != FileType::directory &&
        is_elf_file(session_, fs::join_path(folder, entry.name))) {
      add_path(fs::join_path(folder, entry.name), std::string(fs::name_of(call.caller)) + " may open it",
               false);
    }
  }
}

void Shipment::add(const Scenario& scenario, bool is_certain) {
  // The machine that runs it brings the driver.
  std::set<std::string> of_driver;
  for (const auto& [files, is_loaded] : {std::pair(&scenario.loaded, true), {&scenario.possible, false}}) {
    for (const LoadedFile& file : *files) {
      if (file.is_driver) {
        of_driver.insert(file.path);
      } else {
        add_loaded(scenario, file, is_certain && is_loaded);
      }
    }
  }
  // A name that an earlier load answers has to be found on disk if the calls come in another order.
  for (const Edge& edge : scenario.edges) {
    if (!edge.to || contains(edge.name, "/") || scenario.loaded[*edge.to].name == edge.name ||
        scenario.loaded[*edge.to].is_driver) {
      continue;
    }
    LoadedFile alias = scenario.loaded[*edge.to];
    const Result<Entry> loaded = session_.resolve(alias.path);
    alias.name = edge.name;
    alias.path = fs::join_path(fs::parent_of(alias.path), edge.name);
    if (const Result<Entry> named = session_.resolve(alias.path);
        loaded && named && named->real_path == loaded->real_path) {
      add_loaded(scenario, alias, is_certain);
    }
  }
  for (const DlopenCall& call : scenario.dlopens) {
    if (of_driver.contains(call.caller) || of_driver.contains(call.path)) {
      continue;
    }
    if (!call.path.empty()) {
      add_path(call.path, std::string(fs::name_of(call.caller)) + " may open it", false);
    } else if (contains(call.name, "*")) {
      add_matches(call);
    }
  }
  for (const UsedPath& used : scenario.used) {
    add_path(used.path, used.reason, is_certain && used.certain);
  }
}

std::vector<std::string> Shipment::take_unloaded() {
  std::vector<std::string> paths;
  for (const auto& [path, file] : files_) {
    if (file.link.empty() && !path.ends_with(".py") && examined_.insert(path).second &&
        is_elf_file(session_, path)) {
      binaries_.insert(path);
      paths.push_back(path);
    }
  }
  return paths;
}

std::vector<LoadedFile> Shipment::for_cache() const {
  std::vector<LoadedFile> files = searched_;
  // Without /proc the loader cannot tell a program's $ORIGIN, and a root does not get the caller's variables.
  if (std::ranges::all_of(files,
                          [](const LoadedFile& file) { return file.rule == Rule::default_directory; })) {
    return {};
  }
  std::ranges::stable_partition(files, [](const LoadedFile& file) { return file.rule == Rule::cache; });
  StringSet names;
  std::erase_if(files, [&](const LoadedFile& file) { return !names.insert(file.name).second; });
  return files;
}

}  // namespace elfcheck::commands
