// Carries out the steps of recipes in a run.
#pragma once

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

/// The steps of the import itself. Says whether it succeeds; a failure is recorded with `severity`.
bool import_framework(const Analysis& analysis, Run& run, const stack::Framework& framework,
                      Severity severity);

/// The later steps of the run's frameworks.
void use_frameworks(const Analysis& analysis, Run& run);

/// What the libraries from `first` on open when they are first used.
void run_dispatchers(const Analysis& analysis, Run& run, loader::ObjectId first);

}  // namespace elfcheck::diagnose
