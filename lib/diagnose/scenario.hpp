// A run as the report shows it.
#pragma once

#include <string>

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

/// Files and edges only. With `on_use`, also those that come when libraries are first used.
Scenario graph_of(const Run& run, bool on_use);
/// The same with each file's owner and the copies that it shadows.
Scenario scenario_of(const Analysis& analysis, const Run& run, bool on_use);

/// The paths from the program to the object.
std::vector<std::string> chain_of(const Run& run, const Scenario& graph, loader::ObjectId object);

/// Where a rule got the folder of a candidate, as in "LD_LIBRARY_PATH lists /opt/lib".
std::string describe_rule(const Analysis& analysis, const Run& run, const loader::Attempt& attempt);
/// A sentence on who asked for the object and why this copy answered.
std::string why_chosen(const Analysis& analysis, const Run& run, loader::ObjectId object);

/// Each place that was tried, and then the copies that lost.
Lookup lookup_of(const Analysis& analysis, const Run& run, const Scenario& graph,
                 const loader::Search& search);

/// What the run had to take on trust.
std::vector<std::string> assumptions_of(const Analysis& analysis, const Run& run);

}  // namespace elfcheck::diagnose
