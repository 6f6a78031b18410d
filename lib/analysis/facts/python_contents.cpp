// Reads a Python environment, and chooses the packages to check.
#include <algorithm>

#include "cuda/names.hpp"
#include "facts/facts.hpp"
#include "facts/top_modules.hpp"
#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "installed/marker.hpp"
#include "support/failure.hpp"

namespace elfcheck {

namespace {

/// A library at the top of site-packages, which is there for other code to open and not to be imported.
bool is_plain_library(const python::Package& package) {
  return package.paths.size() == 1 && package.extensions.size() == 1 && !package.extensions[0].importable &&
         package.extensions[0].path == package.paths[0];
}

}  // namespace

const recipes::Framework* Python::framework_named(std::string_view module) const {
  const auto found =
      std::ranges::find(frameworks, module, [](const auto& each) { return each.recipe->module; });
  return found == frameworks.end() ? nullptr : &*found;
}

void facts::read_python(const Facts& facts, const Target& target, Python& python) {
  const fs::View& view = facts.view();
  const python::Environment& environment = python.environment =
      target.kind == Target::Kind::site_packages
          ? python::read_site_packages(view, target.path)
          : python::read_environment(view, target.path, facts.subject.variables);
  if (target.is_named && !environment.unreadable.empty()) {
    throw Failure(environment.unreadable[0].path + ": " + environment.unreadable[0].cause);
  }
  python.packages = python::find_packages(view, facts.store(), environment, {cuda::kWheelNamespace, "*.libs"},
                                          facts.control);
  python.frameworks = recipes::find_frameworks(view, environment, python.packages, *facts.recipes);
  python.modules.emplace(view, environment, facts.subject.coverage.get());
  python.top_modules = find_top_modules(environment, python.packages);
  python.script = target.script;
  python.main_module = target.main_module;
  python.checks_all_packages =
      facts.is_image() || facts.options.all || (target.script.empty() && target.main_module.empty());

  StringSet in_wheels;
  Variables without_extras = environment.marker_values();
  without_extras["extra"] = "";
  for (const std::string& wheel : target.distributions) {
    if (const installed::Distribution* distribution =
            environment.find_distribution({installed::canonical_name(wheel)})) {
      for (const installed::RecordedFile& library : distribution->libraries) {
        in_wheels.insert(library.path);
      }
      const std::string site(fs::parent_of(distribution->metadata_path));
      const auto record = fs::read_public(view, distribution->metadata_path + "/RECORD");
      for (const installed::RecordedFile& source :
           installed::read_record(record ? *record : "", site, ".py,")) {
        in_wheels.insert(
            std::string(fs::parent_of(source.path) == site ? source.path : fs::parent_of(source.path)));
      }
      for (const std::string& requirement : distribution->requirements) {
        const std::string name = installed::required_name(requirement);
        if (installed::requirement_applies(requirement, without_extras).value_or(true) &&
            environment.find_distribution({name}) == nullptr) {
          add_once(python.missing_requirements, name);
        }
      }
    }
  }
  for (const python::Package& package : python.packages.importable) {
    if (is_plain_library(package)) {
      continue;
    }
    if (target.distributions.empty() ||
        std::ranges::any_of(package.paths,
                            [&](const std::string& path) { return in_wheels.contains(path); }) ||
        std::ranges::any_of(package.extensions, [&](const python::Extension& extension) {
          return in_wheels.contains(extension.path);
        })) {
      python.packages_to_check.push_back(&package);
    }
  }
}

}  // namespace elfcheck
