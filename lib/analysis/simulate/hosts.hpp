// A plug-in is checked in the process that would load it.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// Null unless a recipe knows the library as a plug-in.
const recipes::Host* host_of(const Facts& facts, const std::string& library);

/// Adds what the plan's host supplies, or for a program what its launcher sets.
void apply_host(const Run& run, loader::Settings& settings);

std::vector<std::pair<const recipes::Host*, std::string>> plug_ins_opened_by(const Run& run,
                                                                             loader::ObjectId id);

}  // namespace elfcheck::simulate
