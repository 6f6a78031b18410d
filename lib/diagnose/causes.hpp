// Explains a fault: the files involved, why each was chosen, and what came close.
#pragma once

#include <string>

#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {

/// `graph` is that of the fault's run. With `search_symbols`, also looks for near misses, which is slower.
void add_causes(const Analysis& analysis, const Scenario& graph, Fault& fault, bool search_symbols);

InvolvedFile describe_file(const Analysis& analysis, std::string role, const std::string& path);

void add_symbol_near_misses(const Analysis& analysis, Fault& fault);
void add_version_near_misses(const Analysis& analysis, Fault& fault);
void add_library_near_misses(const Analysis& analysis, Fault& fault);

/// The files on the target that could answer to a name for the fault's object, those beside it first.
std::vector<std::string> usable_copies(const Analysis& analysis, const Fault& fault, std::string_view name);

}  // namespace elfcheck::diagnose
