#include "simulate/find_library.hpp"

#include <algorithm>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "loader/installation.hpp"

namespace elfcheck::simulate {
namespace {

constexpr std::size_t kMaxScriptSize = 4096;

class LibraryFinder {
 public:
  LibraryFinder(const Facts& facts, const python::Environment& environment, const Variables& variables,
                const std::string& name)
      : facts_(facts),
        view_(facts.view()),
        environment_(environment),
        variables_(variables),
        name_(name),
        start_("lib" + name + ".") {}

  // Distributions patch the function, so its own text tells which one this is.
  std::string find() const {
    std::string source;
    if (!environment_.standard_folders.empty()) {
      if (auto text = fs::read_public(view_, environment_.standard_folders.front() + "/ctypes/util.py")) {
        source = *std::move(text);
      }
    }
    const bool is_known = contains(source, "def find_library");
    if (is_known ? contains(source, "'/usr/local/lib'") && contains(source, "musl") : environment_.is_musl) {
      return in_musl_folders(!is_known || contains(source, ".*.so.*"));
    }
    std::string found;
    if (is_known ? contains(source, "_findLib_prefix")
                 : view_.is_directory(fs::join_path(environment_.base_prefix, "conda-meta"))) {
      found = in_conda_prefix();
    }
    if (found.empty() && (!is_known || contains(source, "'/sbin/ldconfig', '-p'"))) {
      found = in_cache();
    }
    if (found.empty() && has_tool("objdump")) {
      if (has_tool("gcc") || has_tool("cc")) {
        found = soname_of(linked_file(compiler_folders()));
      }
      if (found.empty() && has_tool("ld")) {
        found = soname_of(linked_file(linker_folders(entries("LD_LIBRARY_PATH"))));
      }
    }
    return found;
  }

 private:
  std::vector<std::string> entries(const std::string& variable) const {
    const std::string value = value_of(variables_, variable);
    const std::vector<std::string_view> pieces = split(value, ":");
    return {pieces.begin(), pieces.end()};
  }

  bool is_executable(const std::string& path) const {
    const auto node = view_.resolve(path);
    return node && node->status.type == FileType::regular && (node->status.mode & 0111U) != 0;
  }

  bool has_tool(std::string_view tool) const {
    const std::vector<std::string> folders =
        variables_.contains("PATH") ? entries("PATH") : std::vector<std::string>{"/bin", "/usr/bin"};
    return std::ranges::any_of(
        folders, [&](const std::string& each) { return is_executable(fs::join_path(each, tool)); });
  }

  bool is_elf(const std::string& path) const {
    const auto object = facts_.store().open(view_, path);
    return object && (*object)->readability != elf::Readability::not_elf;
  }

  std::string soname_of(const std::string& path) const {
    const elf::Object* file = facts_.file(path);
    return file != nullptr ? file->dynamic.soname.value_or("") : "";
  }

  /// The first line of `ldconfig -p` with the name, which is the highest version.
  std::string in_cache() const {
    constexpr std::uint32_t kKindMask = 0xff;
    constexpr std::uint32_t kGlibcKind = 3;
    if (!is_executable("/sbin/ldconfig")) {
      return {};
    }
    const loader::Installation* loader =
        loader::installation_for(*facts_.system, facts_.file(environment_.interpreter));
    if (loader == nullptr || loader->traits().musl) {
      return {};
    }
    // For any other machine Python accepts an entry for whichever.
    const bool is_exact =
        has(std::vector<std::string_view>{"x86_64", "ppc64", "s390x"}, environment_.machine);
    for (std::size_t i = 0; i < loader->cache().size(); ++i) {
      const loader::CacheEntry entry = loader->cache().at(i);
      if (entry.name.starts_with(start_) && entry.name.size() > start_.size() &&
          (is_exact ? entry.flags == loader->traits().machine->cache_flags
                    : (entry.flags & kKindMask) == kGlibcKind)) {
        return std::string(entry.name);
      }
    }
    return {};
  }

  std::string in_prefix(const std::string& name) const {
    for (const std::string& file : {name, "lib" + name + ".so"}) {
      const std::string path = fs::join_path(fs::join_path(environment_.prefix, "lib"), file);
      if (!name.empty() && view_.exists(path)) {
        return path;
      }
    }
    return {};
  }

  std::string in_conda_prefix() const {
    const std::string plain = in_prefix(name_);
    const std::string by_soname = !plain.empty() && has_tool("objdump") ? in_prefix(soname_of(plain)) : "";
    return by_soname.empty() ? plain : by_soname;
  }

  /// Alpine's version runs no tool.
  std::string in_musl_folders(bool takes_infix) const {
    if (name_.starts_with('/')) {
      return name_;
    }
    std::string name = name_;
    for (const std::string part_of_libc : {"m", "crypt", "pthread"}) {
      name = name == part_of_libc ? "c" : name == "lib" + part_of_libc + ".so" ? "libc.so" : name;
    }
    std::vector<std::string> patterns{name, "lib" + name + ".so", "lib" + name + ".so.*"};
    if (takes_infix) {
      patterns.push_back("lib" + name + ".*.so.*");
    }
    std::vector<std::string> folders = entries("LD_LIBRARY_PATH");
    folders.insert(folders.end(), {"/lib", "/usr/local/lib", "/usr/lib"});
    for (const std::string& folder : folders) {
      for (const std::string& pattern : patterns) {
        for (const std::string& path : view_.glob(folder.empty() ? "." : folder, pattern)) {
          if (is_elf(path)) {
            return std::string(fs::name_of(path));
          }
        }
      }
    }
    return {};
  }

  /// `folders`, then those that GNU ld has built in.
  std::vector<std::string> linker_folders(std::vector<std::string> folders) const {
    for (const std::string& leaf :
         {"lib/" + environment_.triplet, std::string("lib64"), std::string("lib")}) {
      for (const char* prefix : {"/usr/local/", "/", "/usr/"}) {
        folders.push_back(prefix + leaf);
      }
    }
    return folders;
  }

  std::vector<std::string> compiler_folders() const {
    std::vector<std::string> folders;
    const std::vector<std::string> given = entries("LIBRARY_PATH");
    // gcc tries each folder with its suffixes for the machine before it tries any as it is.
    for (const std::string& folder : given) {
      folders.insert(folders.end(),
                     {fs::join_path(folder, environment_.triplet), fs::join_path(folder, "../lib")});
    }
    const std::string processor = environment_.triplet.substr(0, environment_.triplet.find('-'));
    const std::vector<std::string> own = view_.glob("/usr/lib/gcc", processor + "-*/*");
    folders.insert(folders.end(), own.rbegin(), own.rend());
    folders.insert(folders.end(), {"/usr/lib/" + environment_.triplet, "/lib/" + environment_.triplet,
                                   "/usr/lib64", "/usr/lib"});
    folders.insert(folders.end(), given.begin(), given.end());
    return linker_folders(std::move(folders));
  }

  /// The ELF file with the name that the linker's trace shows for `-lNAME`.
  std::string linked_file(const std::vector<std::string>& folders) const {
    const elf::Object* interpreter = facts_.file(environment_.interpreter);
    for (const std::string& folder : folders) {
      std::string path = fs::join_path(folder, start_ + "so");
      if (view_.is_file(path)) {
        const elf::Object* file = facts_.file(path);
        if (file == nullptr) {
          return named_in_script(path, folders);
        }
        if (interpreter == nullptr || interpreter->header.same_machine(file->header)) {
          return path;
        }
      } else if (view_.is_file(fs::join_path(folder, start_ + "a"))) {
        break;
      }
    }
    return {};
  }

  std::string named_in_script(const std::string& script, const std::vector<std::string>& folders) const {
    const auto own_words = [&](std::string_view text) {
      std::string kept;
      for (const std::string_view word : split(text, " \t\r\n(),")) {
        if (fs::name_of(word).starts_with(start_)) {
          kept.append(word).push_back('\n');
        }
      }
      return kept;
    };
    const auto words = fs::read_excerpt(view_, script, "names-of-" + start_, own_words, kMaxScriptSize);
    for (const std::string_view word : trimmed_lines(words ? *words : std::string_view())) {
      for (const std::string& folder : folders) {
        if (std::string path = fs::join_path(folder, word); is_elf(path)) {
          return path;
        }
      }
    }
    return {};
  }

  const Facts& facts_;
  const fs::View& view_;
  const python::Environment& environment_;
  const Variables& variables_;
  const std::string& name_;
  /// "libNAME."
  std::string start_;
};

}  // namespace

std::string find_library(const Facts& facts, const Python& python, const Variables& variables,
                         const std::string& name) {
  return LibraryFinder(facts, python.environment, variables, name).find();
}

}  // namespace elfcheck::simulate
