// Writes files of a target as a root.
#pragma once

#include "needs/shipment.hpp"

namespace elfcheck::commands {

/// Throws Failure unless the folder is new or empty, and lies outside the target.
void require_destination(const Session& session, const std::string& folder);

/// `cache` is the loader's, or empty. If anything fails, the folder is left as it was.
void copy_files(const Session& session, const std::vector<NeededFile>& files, const std::string& cache,
                const std::string& folder);

inline constexpr const char* kLoaderCache = "/etc/ld.so.cache";

}  // namespace elfcheck::commands
