// The two things that happen to a process, start-up and dlopen, each as its sequence of stages.
#pragma once

#include <memory>
#include <string>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// What the kernel does: the program is in place, and the loader chosen. See Process::exec for the Failures.
std::unique_ptr<State> map_program(const System& system, const std::string& path, const Settings& settings);
std::unique_ptr<State> map_neutral_program(const System& system, const elf::Object* like,
                                           const Settings& settings);

/// The loader's two halves of start-up. ldd without -r stops after the first.
void load_at_start_up(State& state);
void relocate_at_start_up(State& state);

Step open_library(State& state, const OpenRequest& request);

}  // namespace elfcheck::loader
