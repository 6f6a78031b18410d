#include "python/package.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

std::string_view stem_of(std::string_view file_name) { return file_name.substr(0, file_name.find('.')); }

/// Whether some Python, on some system, would take a file of this name for an extension module.
bool has_module_tag(std::string_view file_name) {
  const std::string_view stem = stem_of(file_name);
  const std::string_view suffix = file_name.substr(stem.size());
  const auto starts = [&](std::string_view tag) { return suffix.starts_with(tag); };
  return is_identifier(stem) && std::ranges::count(suffix, '.') <= 2 &&
         (suffix.ends_with(".pyd") || (suffix.ends_with(".so") && (starts(".cpython-") || starts(".pypy") ||
                                                                   starts(".graalpy") || starts(".abi3"))));
}

/// Lower is tried earlier.
std::size_t suffix_rank(std::string_view file_name, const Environment& environment) {
  const std::vector<std::string>& suffixes = environment.extension_suffixes;
  return static_cast<std::size_t>(std::ranges::find(suffixes, file_name.substr(stem_of(file_name).size())) -
                                  suffixes.begin());
}

/// One entry of a site folder, and what lies beneath it.
struct TopLevel {
  std::string site;
  std::string name;
  std::string path;
  bool is_folder = false;
  /// For what an editable install supplies, which has no site: the module that `path` is.
  std::string editable_module;
  std::vector<std::string> libraries;
  std::vector<std::string> windows_modules;
  std::vector<fs::UnreadableFolder> unreadable;
};

bool is_regular_package(const fs::View& view, const Environment& environment, const std::string& folder) {
  const auto has_init = [&](const std::string& suffix) { return view.exists(folder + "/__init__" + suffix); };
  return has_init(".py") || std::ranges::any_of(environment.extension_suffixes, has_init) || has_init(".pyc");
}

/// A source tree also has folders of data, documents and build products, which nobody imports.
bool is_imported_from_tree(const fs::View& view, const Environment& environment, const std::string& folder) {
  if (is_regular_package(view, environment, folder)) {
    return true;
  }
  const std::string_view name = fs::name_of(folder);
  if (!is_identifier(name) || has(environment.site_folders, folder)) {
    return false;
  }
  const auto has_portion = [&](const std::string& site) {
    const std::string portion = fs::join_path(site, name);
    return !has(environment.added_folders, site) && view.is_directory(portion) &&
           !is_regular_package(view, environment, portion);
  };
  if (std::ranges::any_of(environment.site_folders, has_portion)) {
    return true;
  }
  // A folder of data may be huge, and a namespace is not.
  constexpr std::size_t kMaxNamespaceEntries = 1000;
  const auto entries = view.list(folder);
  return entries && entries->size() <= kMaxNamespaceEntries &&
         std::ranges::any_of(*entries, [&](const DirectoryEntry& entry) {
           return entry.type != FileType::regular && is_identifier(entry.name) &&
                  view.exists(fs::join_path(folder, entry.name) + "/__init__.py");
         });
}

std::vector<TopLevel> list_top_level(const fs::View& view, const Environment& environment,
                                     const std::vector<std::string>& library_folders, Packages& packages) {
  std::vector<TopLevel> entries;
  for (const std::string& site : environment.site_folders) {
    const auto listing = view.list(site);
    if (!listing) {
      packages.unreadable.push_back({site, describe(listing.error())});
      continue;
    }
    const bool may_be_source_tree = has(environment.added_folders, site);
    // `pip install --target` leaves its records there.
    const bool has_installs = std::ranges::any_of(
        *listing, [](const DirectoryEntry& entry) { return entry.name.ends_with(".dist-info"); });
    const auto is_wanted = [&](const std::string& path) {
      return !may_be_source_tree || any_glob_matches(library_folders, fs::name_of(path)) ||
             view.exists(path + "/__init__.py") ||
             if_recorded(
                 [&] {
                   return view.list(path) && (has_installs || is_imported_from_tree(view, environment, path));
                 },
                 false);
    };
    for (const DirectoryEntry& entry : *listing) {
      const std::string path = fs::join_path(site, entry.name);
      if (entry.name.ends_with(".py") || entry.name.ends_with(".pyd") || is_library_name(entry.name)) {
        entries.push_back({site, std::string(stem_of(entry.name)), path});
      } else if (!entry.name.ends_with("-info") && entry.name != "__pycache__" && view.is_directory(path) &&
                 is_wanted(path)) {
        entries.push_back({site, entry.name, path, true});
      }
    }
  }
  return entries;
}

/// An import hook goes before sys.path, so its regular package hides every other copy.
void add_editable(const fs::View& view, const Environment& environment, std::vector<TopLevel>& entries) {
  const auto& modules = environment.editable_modules;
  std::erase_if(entries, [&](const TopLevel& top) {
    const auto found = modules.find(top.name);
    return found != modules.end() && (!found->second.file.empty() || has(found->second.folders, top.path));
  });
  for (const auto& [module, where] : modules) {
    const std::string name(stem_of(module));
    const auto parent = module == name ? modules.end() : modules.find(module.substr(0, module.rfind('.')));
    const auto is_in = [](const EditableModule& package, std::string_view path) {
      return has(package.folders, fs::parent_of(path));
    };
    const auto is_covered = [&](std::string_view path) {
      return parent != modules.end() && is_in(parent->second, path);
    };
    for (const std::string& folder : where.folders) {
      if (!is_covered(folder) && view.is_directory(folder)) {
        entries.push_back({"", name, folder, true, module});
      }
    }
    if (!where.file.empty() && !is_in(where, where.file) && !is_covered(where.file) &&
        (module == name || where.file.ends_with(".so")) && view.is_file(where.file)) {
      entries.push_back({"", name, where.file, false, module});
    }
  }
}

/// The package, with a final dot, of a file that belongs to `top`.
std::string package_of(const TopLevel& top, std::string_view path) {
  const std::string& module = top.editable_module.empty() ? top.name : top.editable_module;
  if (top.is_folder) {
    return module + replace_all(fs::parent_of(path).substr(top.path.size()), "/", ".") + ".";
  }
  const bool is_package = !top.editable_module.empty() && stem_of(fs::name_of(path)) == "__init__";
  return is_package ? module + "." : module.substr(0, module.rfind('.') + 1);
}

void find_libraries(const fs::View& view, const Control& control, TopLevel& top) {
  const auto add = [&](const std::string& path, std::string_view name) {
    if (is_library_name(name)) {
      top.libraries.push_back(path);
    } else if (name.ends_with(".pyd")) {
      top.windows_modules.push_back(path);
    }
  };
  if (!top.is_folder) {
    add(top.path, fs::name_of(top.path));
    return;
  }
  top.unreadable =
      fs::walk(view, top.path, control, [&](const std::string& path, const DirectoryEntry& entry) {
        if (entry.type != FileType::directory) {
          add(path, entry.name);
        }
        // Headers are most of the files of a framework.
        return entry.name != "__pycache__" && entry.name != "include";
      });
}

bool has_init_function(const elf::Object& object, const std::string& name) {
  const elf::SymbolTable& table = object.symbols().table;
  return table.definition_of("PyInit_" + name) != nullptr || table.definition_of("init" + name) != nullptr ||
         table.definition_of("PyModExport_" + name) != nullptr;
}

/// It may be a module as well as a plain library. Build tools give the .abi3.so suffix to plain libraries
/// too.
bool is_untagged(std::string_view file_name, const Environment& environment) {
  const std::string name(extension_module_name(file_name, environment));
  return !name.empty() && (file_name == name + ".so" || file_name == name + ".abi3.so");
}

/// Whether the folder of a module's file holds that module in a form that this Python takes, by one of the
/// first `count` extension suffixes or as source.
bool has_twin(const fs::View& view, const Environment& environment, const std::string& path,
              std::size_t count, bool source_counts) {
  const std::string_view folder = fs::parent_of(path);
  const std::string stem = fs::join_path(folder, stem_of(fs::name_of(path)));
  // Only whether the name is there: a snapshot that has the folder's listing always knows that.
  const auto is_there = [&](const std::string& suffix) {
    return if_recorded([&] { return static_cast<bool>(view.resolve_link(stem + suffix)); }, true);
  };
  const auto first = environment.extension_suffixes.begin();
  return std::any_of(first, first + static_cast<std::ptrdiff_t>(count), is_there) ||
         (source_counts && (is_there(".py") || is_there(".pyc")));
}

void add_extensions(const fs::View& view, const elf::Store& store, const Environment& environment,
                    const TopLevel& top, Package& package) {
  const auto add_if_foreign = [&](const std::string& path) {
    if (has_module_tag(fs::name_of(path)) &&
        !has_twin(view, environment, path, environment.extension_suffixes.size(), true)) {
      package.foreign_modules.push_back(path);
    }
  };
  std::ranges::for_each(top.windows_modules, add_if_foreign);
  for (const std::string& path : top.libraries) {
    const std::string_view file_name = fs::name_of(path);
    const std::string name(extension_module_name(file_name, environment));
    if (name.empty()) {
      add_if_foreign(path);
      continue;
    }
    const std::string parent = package_of(top, path);
    const bool is_package = name == "__init__" && !parent.empty();
    const std::string module = is_package ? parent.substr(0, parent.size() - 1) : parent + name;
    bool importable = !is_untagged(file_name, environment) || is_package;
    if (!importable) {
      // A damaged module is for the loader to report, but only its name can tell that it is one.
      importable = !name.starts_with("lib");
      as_far_as_recorded([&] {
        if (const elf::Object* object = store.find(view, path)) {
          importable = has_init_function(*object, name);
        }
      });
    }
    // Python never gets as far as a module that a file with an earlier suffix hides.
    if (!importable || !has_twin(view, environment, path, suffix_rank(file_name, environment), false)) {
      package.extensions.push_back({module, path, importable});
    }
  }
}

/// The first regular package or module hides the rest. Without one, the folders form a namespace.
void keep_visible(const fs::View& view, const Environment& environment,
                  std::vector<const TopLevel*>& copies) {
  const auto regular = std::ranges::find_if(copies, [&](const TopLevel* top) {
    if (!top->editable_module.empty()) {
      return false;
    }
    if (!top->is_folder) {
      return top->path.ends_with(".py") ||
             !extension_module_name(fs::name_of(top->path), environment).empty();
    }
    return view.exists(top->path + "/__init__.py") ||
           std::ranges::any_of(top->libraries, [&](const std::string& path) {
             return fs::parent_of(path) == top->path &&
                    extension_module_name(fs::name_of(path), environment) == "__init__";
           });
  });
  if (regular != copies.end()) {
    std::erase_if(copies, [site = (*regular)->site](const TopLevel* top) { return top->site != site; });
  }
}

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return is_identifier_character(c) || static_cast<unsigned char>(c) >= 0x80;
  });
}

std::string_view extension_module_name(std::string_view file_name, const Environment& environment) {
  const std::string_view name = stem_of(file_name);
  return is_identifier(name) && suffix_rank(file_name, environment) < environment.extension_suffixes.size()
             ? name
             : std::string_view();
}

std::string_view extension_module_name(std::string_view file_name, const Release& python) {
  const std::string_view name = file_name.substr(0, file_name.find('.'));
  const std::string_view suffix = file_name.substr(name.size());
  if (!is_identifier(name) || !suffix.ends_with(".so")) {
    return {};
  }
  constexpr std::string_view kTag = ".cpython-";
  const bool tagged = suffix.starts_with(kTag) && (!python || Release(suffix.substr(kTag.size())).text() ==
                                                                  fmt::format("{}{}", python[0], python[1]));
  return tagged || suffix == ".so" || suffix == ".abi3.so" ? name : std::string_view();
}

bool Package::holds(std::string_view path) const {
  return std::ranges::any_of(paths, [&](const std::string& own) { return fs::is_within(path, own); });
}

const Package* Packages::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(importable, name, {}, &Package::name);
  return found != importable.end() && found->name == name ? &*found : nullptr;
}

Packages find_packages(const fs::View& view, const elf::Store& store, const Environment& environment,
                       const std::vector<std::string>& library_folders, const Control& control) {
  Packages packages{.unreadable = environment.unreadable};
  std::vector<TopLevel> entries = list_top_level(view, environment, library_folders, packages);
  as_far_as_recorded([&] {
    std::vector<TopLevel> with_editable = entries;
    add_editable(view, environment, with_editable);
    entries = std::move(with_editable);
  });
  control.for_each(entries.size(), [&](std::size_t i) { find_libraries(view, control, entries[i]); });

  std::map<std::string, std::vector<const TopLevel*>> by_name;
  for (const TopLevel& top : entries) {
    packages.libraries.insert(packages.libraries.end(), top.libraries.begin(), top.libraries.end());
    for (const fs::UnreadableFolder& folder : top.unreadable) {
      packages.unreadable.push_back({folder.path, describe(folder.error)});
    }
    if (is_identifier(top.name)) {
      by_name[top.name].push_back(&top);
    }
  }
  std::vector<std::string> untagged;
  for (auto& [name, copies] : by_name) {
    keep_visible(view, environment, copies);
    for (const TopLevel* top : copies) {
      std::ranges::copy_if(top->libraries, std::back_inserter(untagged), [&](const std::string& path) {
        return is_untagged(fs::name_of(path), environment);
      });
    }
    packages.importable.push_back({.name = name});
  }
  // One package may have all the large files whose symbols must tell whether they are modules.
  control.for_each(untagged.size(), [&](std::size_t i) {
    as_far_as_recorded([&] {
      if (const elf::Object* object = store.find(view, untagged[i])) {
        object->symbols();
      }
    });
  });
  control.for_each(packages.importable.size(), [&](std::size_t i) {
    Package& package = packages.importable[i];
    for (const TopLevel* top : by_name.at(package.name)) {
      if (package.paths.empty() || !contains(top->editable_module, ".")) {
        const bool is_package_file = !top->is_folder && package_of(*top, top->path) == package.name + ".";
        package.paths.emplace_back(is_package_file ? fs::parent_of(top->path) : top->path);
      }
      add_extensions(view, store, environment, *top, package);
    }
  });
  return packages;
}

}  // namespace elfcheck::python
