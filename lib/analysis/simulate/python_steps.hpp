// Starts an interpreter, and makes the steps of its imports.
#pragma once

#include <set>

#include "simulate/run.hpp"

namespace elfcheck::simulate {

using Frameworks = std::vector<const recipes::Framework*>;

inline std::vector<std::string> interpreter_symbols() { return {"Py*", "_Py*"}; }

void start_python(Run& run);

Step import_step(const std::string& path, const std::string& module, Reach reach);
void import_shared_framework(Run& run, const recipes::Framework& framework);
/// Loads each of its extension modules, and records nothing.
void import_all_modules(Run& run, const python::Package& package);

/// Imports all the packages that others require, one after another, so that what they share is evaluated
/// once. Gives those whose own source opens a library or meets a failure, which may go otherwise in a process
/// of their own.
std::set<const python::Package*> packages_with_source_at_issue(const Run& started);

/// The frameworks that the plan's own imports can be taken to follow, so that plans can share them.
Frameworks frameworks_imported_first(const Facts& facts, const Plan& plan);

/// Whether the file needs one of the libraries that the framework provides.
bool links_against(const elf::Object* file, const recipes::Framework& framework);

}  // namespace elfcheck::simulate
