// The dlopen calls that the files of a process may make: those in their code, their notes and their host's
// recipe. Nobody knows whether they are made, so they are tried in a run of their own.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// Searches the run's own files from `first` on, side by side, and leaves those that another thread has
/// begun.
void search_code_ahead(const Run& run, loader::ObjectId first);

/// Goes on from the run, in whichever order of the calls makes most of them fail.
Run with_possible_calls(const Run& run);

}  // namespace elfcheck::simulate
