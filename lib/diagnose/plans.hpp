// From targets to plans. These add to the analysis under construction.
#pragma once

#include "diagnose/analysis.hpp"

namespace elfcheck::diagnose {

void plan_file(Analysis& analysis, const Target& target);
void plan_folder(Analysis& analysis, const std::string& folder);
/// Leaves out the files that earlier plans cover.
void plan_tree(Analysis& analysis, const std::string& folder);
void plan_python(Analysis& analysis, const Target& target);

/// The folders that ld.so.conf lists, and those that loaders have built in.
std::vector<std::string> system_library_folders(const Analysis& analysis);

}  // namespace elfcheck::diagnose
