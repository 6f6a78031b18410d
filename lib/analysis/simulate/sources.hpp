// The sources of steps. Each adds its own to a run, and leaves alone a plan that is not its concern.
#pragma once

#include <array>

#include "simulate/run.hpp"

namespace elfcheck::simulate {

using Source = void(Run& run);

/// The library that the plan names, and the calls of --dlopen.
Source open_planned_library, make_requested_calls;
/// The imports that the plan names, and all that one package may load.
Source import_modules, check_package;
/// The later steps of the run's frameworks, and what libraries open when they are first used.
Source use_frameworks, run_dispatchers;

/// In the order of their turns.
inline constexpr std::array kSourcesAtLoad{open_planned_library, import_modules, check_package,
                                           make_requested_calls};
inline constexpr std::array kSourcesOnUse{use_frameworks, run_dispatchers};

/// One of the user's calls. Throws Failure if its caller was never loaded.
void make_call(Run& run, const Dlopen& call);

}  // namespace elfcheck::simulate
