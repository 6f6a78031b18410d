// What could not be read of the targets, and what the metadata of an environment alone shows.
#include <algorithm>

#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using facts::Unusable;

void add_unusable(const Unusable& file, Faults& faults) {
  const Code code = file.kind == Unusable::Kind::damaged       ? Code::damaged_file
                    : file.kind == Unusable::Kind::broken_link ? Code::broken_link
                                                               : Code::not_analysed;
  faults.push_back(
      {.code = code, .evidence = {.reach = Reach::optional}, .object = file.path, .details = file});
}

void add_defects(const Python& python, Faults& faults) {
  if (const std::optional<installed::Defect>& lost = python.environment.lost_interpreter) {
    faults.push_back({.code = Code::damaged_metadata,
                      .evidence = {Effect::stops},
                      .shown_as = Code::interpreter_not_found,
                      .object = lost->path,
                      .details = *lost});
  }
  for (const installed::Defect& defect : python.environment.defects) {
    faults.push_back({.code = Code::damaged_metadata, .object = defect.path, .details = defect});
  }
  for (const installed::Defect& folder : python.packages.unreadable) {
    add_unusable({Unusable::Kind::unreadable, folder.path, "cannot be read: " + folder.cause}, faults);
  }
  for (const python::Package& package : python.packages.importable) {
    if (!package.foreign_modules.empty() &&
        std::ranges::none_of(package.extensions, &python::Extension::importable)) {
      faults.push_back({.code = Code::other_python,
                        .object = package.foreign_modules.front(),
                        .details = OtherPython{package.name, python.environment.python}});
    }
  }
}

/// Most do no harm. Those that do have findings of their own.
void add_unmet_requirements(const Facts& facts, const Python& python, Faults& faults) {
  UnmetRequirements found;
  for (const installed::Distribution& distribution : python.environment.distributions) {
    // Other packagers rename and drop requirements.
    if (distribution.installer == "pip" || distribution.installer == "uv") {
      std::ranges::copy_if(facts::unmet_requirements(facts, {&distribution}), std::back_inserter(found.all),
                           [&](const facts::Unmet& unmet) {
                             return !unmet.is_optional &&
                                    !has(python.missing_requirements, unmet.requirement.name);
                           });
    }
  }
  if (!found.all.empty()) {
    faults.push_back(
        {.code = Code::unmet_requirements, .object = python.environment.path, .details = std::move(found)});
  }
}

void add_package_faults(const Facts& facts, const Python& python, Faults& faults) {
  for (const facts::PathConflict& conflict : facts::path_conflicts(facts, python)) {
    faults.push_back({.code = Code::path_conflict, .object = conflict.path, .details = conflict});
  }
  if (const std::vector<facts::Gutted> gutted = facts::gutted_packages(facts, python);
      !gutted.empty() && python.checks_all_packages && facts.imports.empty()) {
    faults.push_back(
        {.code = Code::files_missing, .object = gutted[0].missing[0], .details = FilesMissing{gutted}});
  }
}

}  // namespace

void add_metadata_faults(const Facts& facts, Faults& faults) {
  for (const facts::TargetContents& target : facts.contents->targets) {
    if (target.python != nullptr) {
      add_defects(*target.python, faults);
      add_package_faults(facts, *target.python, faults);
      if (target.python->checks_all_packages && facts.imports.empty()) {
        add_unmet_requirements(facts, *target.python, faults);
      }
    }
    for (const facts::DeadScripts& scripts : target.dead_scripts) {
      // `python -m` still reaches what an environment's scripts would start.
      faults.push_back({.code = Code::interpreter_not_found,
                        .evidence = {.reach = scripts.is_named ? Reach::certain : Reach::conditional},
                        .object = scripts.paths[0],
                        .library = scripts.interpreter,
                        .details = scripts});
    }
    for (const Unusable& file : target.unusable) {
      add_unusable(file, faults);
    }
  }
}

}  // namespace elfcheck::rules
