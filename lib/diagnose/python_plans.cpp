// Plans for a Python environment, and what its metadata alone shows.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/plans.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

using stack::Distribution;

void report_defects(Analysis& analysis, const Python& python) {
  for (const stack::Defect& defect : python.environment.defects) {
    analysis.findings.push_back(
        {.code = "damaged-metadata",
         .severity = Severity::note,
         .message = fmt::format("{} could not be used: {}", defect.path, defect.cause),
         .object = defect.path});
  }
  for (const stack::Defect& folder : python.packages.unreadable) {
    analysis.findings.push_back({.code = "not-analysed",
                                 .severity = Severity::note,
                                 .message = fmt::format("{} cannot be read: {}", folder.path, folder.cause),
                                 .object = folder.path});
  }
  for (const stack::Package& package : python.packages.importable) {
    if (!package.foreign_modules.empty() &&
        std::ranges::none_of(package.extensions, &stack::Extension::importable)) {
      analysis.findings.push_back(
          {.code = "other-python",
           .severity = Severity::warning,
           .message = fmt::format("{} has extension modules only for another Python, which {} will not see",
                                  package.name, "Python " + python.environment.python.text()),
           .object = package.foreign_modules.front()});
    }
  }
}

void report_path_conflicts(Analysis& analysis, const Python& python) {
  using Claim = std::pair<const Distribution*, const stack::RecordedLibrary*>;
  StringMap<Claim> claims;
  StringSet reported;
  for (const Distribution& second : python.environment.distributions) {
    for (const stack::RecordedLibrary& library : second.libraries) {
      const auto [first, first_library] = claims.try_emplace(library.path, &second, &library).first->second;
      const bool same_bytes = !library.hash.empty() && first_library->hash == library.hash;
      if (first == &second || same_bytes ||
          !reported.insert(first->metadata_path + second.metadata_path).second) {
        continue;
      }
      Finding finding{
          .code = "path-conflict",
          .severity = Severity::warning,
          .message = fmt::format("{} {} and {} {} both install {}, so one has overwritten the other's files",
                                 first->name, first->version, second.name, second.version,
                                 fs::name_of(library.path)),
          .object = library.path};
      const auto node = analysis.view().resolve(library.path);
      if (node && (node->status.size == library.size) != (node->status.size == first_library->size)) {
        finding.evidence.push_back(
            fmt::format("By its size, the file that is there now is that of {}.",
                        node->status.size == library.size ? second.name : first->name));
      }
      finding.fixes.push_back(
          {.description =
               fmt::format("Uninstall both {} and {}, then install the one that you need. Removing one "
                           "alone deletes files of the other.",
                           first->name, second.name)});
      analysis.findings.push_back(std::move(finding));
    }
  }
}

void note_missing_requirements(Analysis& analysis, Python& python, const std::vector<std::string>& wheels) {
  std::vector<std::string> missing;
  for (const std::string& wheel : wheels) {
    if (const Distribution* distribution =
            python.environment.find_distribution({stack::canonical_name(wheel)})) {
      for (const std::string& requirement : distribution->requirements) {
        const std::string name = stack::required_name(requirement);
        if (!contains(requirement, "extra ==") && python.environment.find_distribution({name}) == nullptr) {
          add_once(missing, name);
        }
      }
    }
  }
  python.lacks_requirements = !missing.empty();
  if (!missing.empty()) {
    analysis.assumptions.push_back(
        "The wheels require " + join(missing, ", ") +
        ", which were not given. A library that one of them might bring is a warning.");
  }
}

bool belongs_to(const Python& python, const stack::Package& package, const std::vector<std::string>& wheels) {
  for (const std::string& wheel : wheels) {
    if (const Distribution* distribution =
            python.environment.find_distribution({stack::canonical_name(wheel)})) {
      for (const stack::RecordedLibrary& library : distribution->libraries) {
        if (std::ranges::count(package.extensions, library.path, &stack::Extension::path) != 0) {
          return true;
        }
      }
    }
  }
  return wheels.empty();
}

void plan_packages(Analysis& analysis, const Python& python, const Target& target, const std::string& where) {
  // A wheel of libraries can break any framework that it is installed beside.
  for (const stack::Framework& framework : python.frameworks) {
    const std::string& module = framework.recipe->module;
    analysis.plans.push_back({.kind = Plan::Kind::framework,
                              .name = "import " + module + where,
                              .python = &python,
                              .modules = {module}});
  }
  for (const stack::Package& package : python.packages.importable) {
    if (!package.extensions.empty() && belongs_to(python, package, target.distributions)) {
      const bool has_recipe = python.framework_named(package.name) != nullptr;
      analysis.plans.push_back({.kind = Plan::Kind::package,
                                .name = "import " + package.name + (has_recipe ? ".*" : "") + where,
                                .python = &python,
                                .modules = {package.name}});
    }
  }
}

void check_requested_imports(const Analysis& analysis, const Python& python) {
  for (const std::string& module : analysis.options.imports) {
    if (!python.scanner->trace(module, {module.substr(0, module.find('.'))}).found) {
      throw Failure(fmt::format("--import {}: no such module in {}", module, python.environment.path));
    }
  }
}

}  // namespace

void plan_python(Analysis& analysis, const Target& target) {
  const fs::View& view = analysis.view();
  Python& python = analysis.pythons.emplace_back();
  python.environment = target.kind == Target::Kind::site_packages
                           ? stack::read_site_packages(view, target.path)
                           : stack::read_environment(view, target.path, analysis.subject.variables);
  python.packages = stack::find_packages(view, analysis.store(), python.environment, analysis.control);
  python.frameworks = stack::find_frameworks(view, python.environment, python.packages, analysis.recipes);
  python.scanner.emplace(view, python.environment);
  for (const std::string& assumption : python.environment.assumptions) {
    add_once(analysis.assumptions, assumption);
  }
  report_defects(analysis, python);
  report_path_conflicts(analysis, python);
  note_missing_requirements(analysis, python, target.distributions);

  const auto is_python = [](const Target& other) {
    return other.kind == Target::Kind::python_environment || other.kind == Target::Kind::site_packages;
  };
  const std::string where =
      std::ranges::count_if(analysis.subject.targets, is_python) > 1 ? " in " + target.path : "";
  const std::string& interpreter = python.environment.interpreter;
  if (!analysis.options.imports.empty()) {
    check_requested_imports(analysis, python);
    analysis.plans.push_back({.kind = Plan::Kind::requested_imports,
                              .name = "import " + join(analysis.options.imports, ", ") + where,
                              .python = &python,
                              .then_calls = true});
    return;
  }
  const std::size_t before = analysis.plans.size();
  if (!interpreter.empty()) {
    analysis.plans.push_back({.kind = Plan::Kind::interpreter,
                              .name = interpreter,
                              .path = interpreter,
                              .python = &python,
                              .then_calls = true});
  }
  if (!interpreter.empty() && !python.environment.standard_folders.empty()) {
    analysis.plans.push_back(
        {.kind = Plan::Kind::standard_library, .name = "the standard library" + where, .python = &python});
  }
  plan_packages(analysis, python, target, where);
  if (python.frameworks.empty() &&
      (target.kind == Target::Kind::site_packages || analysis.plans.size() == before)) {
    // With no framework to load them, NVIDIA's wheels are just folders of libraries.
    if (const std::string library = python.environment.find_file(view, "nvidia/*/lib/*.so*");
        !library.empty()) {
      plan_folder(analysis, library.substr(0, library.rfind("/nvidia/")) + "/nvidia");
    }
  }
  if (analysis.plans.size() == before && analysis.subject.targets.size() == 1 &&
      analysis.options.dlopen.empty()) {
    throw Failure(target.path + ": no interpreter and no extension module to check");
  }
}

}  // namespace elfcheck::diagnose
