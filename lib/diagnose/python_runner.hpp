// Starts an interpreter and imports modules in a run.
#pragma once

#include <string>
#include <vector>

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

void start_python(const Analysis& analysis, const World& world, Run& run);

/// Loads what `import module` reaches. With `whole_frameworks`, the source of packages that have a recipe is
/// followed too, which finds their lesser modules at the cost of reading it all.
void import_module(const Analysis& analysis, Run& run, const std::string& module, bool whole_frameworks);

/// Few programs use them all, and slim systems leave out what some need, so a failure is a note.
void import_standard_library(Run& run);

/// The frameworks that the package is, or whose libraries its extensions are linked against.
std::vector<const stack::Framework*> frameworks_beneath(const Analysis& analysis, const Python& python,
                                                        const stack::Package& package);

/// Loads every extension module of the package, and judges each failure by whether an import leads to it.
void import_whole_package(const Analysis& analysis, Run& run, const stack::Package& package);

}  // namespace elfcheck::diagnose
