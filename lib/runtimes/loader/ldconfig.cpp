#include "loader/ldconfig.hpp"

#include <elf.h>

#include <map>
#include <set>

#include "fs/excerpt.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "loader/installation.hpp"
#include "support/text.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::size_t kMaxConfigurationSize = std::size_t{1} << 20;
constexpr int kMaxIncludeDepth = 32;

void read_configuration(const fs::View& view, const std::string& path, int depth, StringSet& read,
                        std::vector<ConfiguredDirectory>& directories) {
  const auto text = fs::read_without_comments(view, path, kMaxConfigurationSize);
  if (!text || depth > kMaxIncludeDepth || !read.insert(view.real_path(path)).second) {
    return;
  }
  for (std::string_view line : split(*text, "\n")) {
    line = trim(line);
    const std::vector<std::string_view> words = split(line, " \t");
    if (words.size() > 1 && words[0] == "include") {
      for (std::size_t word = 1; word < words.size(); ++word) {
        for (const std::string& included : view.glob(fs::parent_of(path), words[word])) {
          read_configuration(view, included, depth + 1, read, directories);
        }
      }
    } else if (!line.empty() && (words.size() == 1 || words[0] != "hwcap")) {
      // What follows an equals sign is a library type from the days of libc5.
      std::string_view directory = trim(line.substr(0, line.find('=')));
      while (directory.size() > 1 && directory.ends_with('/')) {
        directory.remove_suffix(1);
      }
      directories.push_back({std::string(directory), path});
    }
  }
}

struct Library {
  std::string file_name;
  bool is_link = false;
  std::uint32_t flags = 0;
};

// For each name that the cache will hold, the file that ldconfig prefers: a real one, then the newest.
std::map<std::string, Library> scan(const System& system, const std::string& directory) {
  std::map<std::string, Library> libraries;
  const auto entries = system.view().list(directory);
  if (!entries) {
    return libraries;
  }
  for (const DirectoryEntry& entry : *entries) {
    const std::string& name = entry.name;
    if (!((name.starts_with("lib") || name.starts_with("ld-")) && contains(name, ".so")) &&
        !name.starts_with("ld.so.") && !name.starts_with("ld64.so.")) {
      continue;
    }
    const elf::Object* file = system.store().find(system.view(), fs::join_path(directory, name));
    const Machine* machine = file == nullptr ? nullptr : find_machine(file->header);
    if (machine == nullptr || file->header.type != ET_DYN || !file->dynamic.present) {
      continue;
    }
    const std::string soname = file->dynamic.soname.value_or(name);
    // Any link but the soname's and the linker's counts as a file.
    const bool is_link = entry.type == FileType::symlink &&
                         (name == soname || (name.ends_with(".so") && soname.starts_with(name)));
    const Library library{name, is_link, machine->cache_flags};
    Library& best = libraries.try_emplace(is_link ? name : soname, library).first->second;
    if (best.is_link != is_link ? !is_link : compare_library_names(best.file_name, name) < 0) {
      best = library;
    }
  }
  return libraries;
}

class Ldconfig {
 public:
  explicit Ldconfig(const System& system) : system_(system), view_(system.view()) {}

  void add_directory(const std::string& directory) {
    const auto node = view_.resolve(directory);
    if (!node || node->status.type != FileType::directory || !seen_.insert(node->status.id).second) {
      return;
    }
    for (const auto& [name, library] : scan(system_, directory)) {
      if (!library.is_link) {
        link(node->real_path, name, library.file_name);
      }
      records_.push_back({library.flags, name, fs::join_path(directory, name)});
    }
    for (const std::string& subfolder : view_.glob(directory, "glibc-hwcaps/*")) {
      for (const auto& [name, library] : scan(system_, subfolder)) {
        records_.push_back({library.flags, name, fs::join_path(subfolder, library.file_name),
                            std::string(fs::name_of(subfolder))});
      }
    }
  }

  std::shared_ptr<const FileSystem> finish(const Machine& machine) {
    std::vector<CacheEntry> entries;
    entries.reserve(records_.size());
    for (const Record& record : records_) {
      entries.push_back({record.flags, record.name, record.path, 0, record.subfolder});
    }
    changes_->add_file(fs::join_path(view_.real_path(fs::parent_of(kCachePath)), fs::name_of(kCachePath)),
                       write_cache(std::move(entries), machine), 0644);
    return fs::overlay(view_.filesystem(), changes_);
  }

 private:
  struct Record {
    std::uint32_t flags;
    std::string name;
    std::string path;
    std::string subfolder;
  };

  // ldconfig replaces a link, but never a file.
  void link(const std::string& directory, const std::string& soname, const std::string& target) {
    if (soname.empty() || soname == "." || soname == ".." || contains(soname, "/")) {
      return;
    }
    const std::string path = fs::join_path(directory, soname);
    const auto existing = view_.resolve_link(path);
    if (!existing || (existing->status.type == FileType::symlink &&
                      !view_.same_file(path, fs::join_path(directory, target)))) {
      changes_->add_symlink(path, target);
    }
  }

  const System& system_;
  const fs::View& view_;
  std::set<FileId> seen_;
  std::vector<Record> records_;
  std::shared_ptr<fs::MemoryFileSystem> changes_ = std::make_shared<fs::MemoryFileSystem>();
};

}  // namespace

std::vector<ConfiguredDirectory> configured_directories(const fs::View& view) {
  std::vector<ConfiguredDirectory> directories;
  StringSet read;
  read_configuration(view, "/etc/ld.so.conf", 0, read, directories);
  return directories;
}

std::vector<CachedLibrary> cached_libraries(const System& system) {
  std::vector<CachedLibrary> libraries;
  const Installation* loader = installation_for(system, nullptr);
  for (std::size_t index = 0; loader != nullptr && index < loader->cache().size(); ++index) {
    const CacheEntry entry = loader->cache().at(index);
    if (!entry.name.empty() && !entry.path.empty()) {
      libraries.push_back({std::string(entry.name), std::string(entry.path)});
    }
  }
  return libraries;
}

std::shared_ptr<const FileSystem> after_ldconfig(const System& system,
                                                 const std::vector<std::string>& given) {
  const Installation* loader = installation_for(system, nullptr);
  if (loader == nullptr || loader->traits().musl) {
    return system.view().filesystem();
  }
  Ldconfig ldconfig(system);
  std::ranges::for_each(given, [&](const std::string& directory) { ldconfig.add_directory(directory); });
  for (const ConfiguredDirectory& configured : configured_directories(system.view())) {
    ldconfig.add_directory(configured.directory);
  }
  for (const std::string& directory : loader->traits().default_directories) {
    ldconfig.add_directory(directory);
  }
  return ldconfig.finish(*loader->traits().machine);
}

}  // namespace elfcheck::loader
