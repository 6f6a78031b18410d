#include "facts/top_modules.hpp"

#include <algorithm>

#include "fs/path.hpp"

namespace elfcheck::facts {
namespace {

using installed::Distribution;

std::string module_at(const Distribution& distribution, std::string_view path) {
  const std::size_t site = fs::parent_of(distribution.metadata_path).size();
  std::string_view relative = path.substr(std::min(site + 1, path.size()));
  relative =
      relative.ends_with("/__init__.py") ? fs::parent_of(relative) : relative.substr(0, relative.rfind('.'));
  return replace_all(relative, "/", ".");
}

std::vector<std::string> modules_of(const Distribution& distribution) {
  std::vector<std::string> modules;
  modules.reserve(distribution.roots.size() + 1);
  for (const installed::RecordedFile& root : distribution.roots) {
    modules.push_back(module_at(distribution, root.path));
  }
  if (distribution.top_source.ends_with("/__init__.py")) {
    modules.push_back(module_at(distribution, distribution.top_source));
  }
  return modules;
}

/// Wheels bring their tests, examples and build scripts to the top level by mistake.
bool is_meant_for_users(std::string_view module) {
  return !module.starts_with('_') && !contains(module, "._") &&
         !any_glob_matches({"test", "tests", "testing", "test_*", "conftest", "setup", "doc", "docs",
                            "example*", "benchmark*", "script*", "tools"},
                           module);
}

/// Of several, only the one that the distribution is named after. The others are helpers and integrations.
std::vector<std::string> main_modules_of(const Distribution& distribution) {
  std::vector<std::string> modules = modules_of(distribution);
  std::erase_if(modules, [](const std::string& module) { return !is_meant_for_users(module); });
  if (modules.size() > 1) {
    // A single file beside others is mostly kept for old programs, as libusb1.py beside usb1.
    for (const installed::RecordedFile& root : distribution.roots) {
      if (!root.path.ends_with("/__init__.py")) {
        std::erase(modules, module_at(distribution, root.path));
      }
    }
    std::erase_if(modules, [&](const std::string& module) {
      return !(distribution.name + "-").starts_with(installed::canonical_name(module) + "-");
    });
  }
  return modules;
}

StringSet required_names(const python::Environment& environment) {
  StringSet names;
  for (const Distribution& distribution : environment.distributions) {
    for (const std::string& requirement : distribution.requirements) {
      if (!contains(requirement.substr(std::min(requirement.find(';'), requirement.size())), "extra")) {
        names.insert(installed::required_name(requirement));
      }
    }
  }
  return names;
}

}  // namespace

std::map<std::string, std::vector<std::string>> find_top_modules(const python::Environment& environment,
                                                                 const python::Packages& packages) {
  std::map<std::string, std::vector<std::string>> by_package;
  const StringSet required = required_names(environment);
  StringSet owned;
  StringSet names;
  // A system's packagers remove the lists of files, and have seen to it that their packages fit together.
  StringSet sites_without_lists;
  for (const Distribution& distribution : environment.distributions) {
    names.insert(distribution.name);
    const std::vector<std::string> modules = modules_of(distribution);
    for (const std::string& module : modules) {
      owned.emplace(module.substr(0, module.find('.')));
    }
    if (distribution.installer.empty() && modules.empty()) {
      sites_without_lists.emplace(fs::parent_of(distribution.metadata_path));
    }
    for (const std::string& module :
         required.contains(distribution.name) ? std::vector<std::string>() : main_modules_of(distribution)) {
      by_package[module.substr(0, module.find('.'))].push_back(module);
    }
  }
  // What was copied into a site folder, or installed as editable, is in no list of files.
  for (const python::Package& package : packages.importable) {
    if (package.paths.empty() || owned.contains(package.name) || !is_meant_for_users(package.name)) {
      continue;
    }
    const std::string site(fs::parent_of(package.paths[0]));
    const std::string name = installed::canonical_name(package.name);
    const bool is_in_site = has(environment.site_folders, site) && !has(environment.added_folders, site);
    if (!required.contains(name) && !sites_without_lists.contains(site) && !site.starts_with("/usr/lib") &&
        (is_in_site || names.contains(name))) {
      by_package[package.name] = {package.name};
    }
  }
  return by_package;
}

}  // namespace elfcheck::facts
