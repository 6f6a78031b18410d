// A run as the report shows it.
#pragma once

#include <string>

#include "simulate/run.hpp"

namespace elfcheck::causes {

/// Files and edges only. With `on_use`, also those that come when libraries are first used.
Scenario graph_of(const simulate::Run& run, bool on_use);
/// The same with each file's owner and the copies that it shadows.
Scenario scenario_of(const Facts& facts, const simulate::Run& run, bool on_use);

/// What `with_calls`, which is the run with the calls that it may make, has loaded besides.
std::vector<LoadedFile> possible_files(const Facts& facts, const simulate::Run& run,
                                       const simulate::Run& with_calls);

std::vector<DlopenCall> calls_of(const simulate::Run& run, bool with_use);

/// The paths from the program to the object.
std::vector<std::string> chain_of(const simulate::Run& run, loader::ObjectId object);

/// The files of that name, other than `path`, that could have taken its place.
std::vector<std::string> other_copies(const Facts& facts, const std::string& name, const std::string& path);

}  // namespace elfcheck::causes
