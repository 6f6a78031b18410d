// The public views of a file and of a process's bindings.
#pragma once

#include "elfcheck/views.hpp"
#include "simulate/run.hpp"

namespace elfcheck::commands {

/// These throw Failure if there is no such file or scenario.
FileView view_of(const Facts& facts, const std::string& path);
std::vector<Binding> bindings_in(const Facts& facts, const std::string& scenario);

std::vector<Binding> bindings_of(const simulate::Run& run);

}  // namespace elfcheck::commands
