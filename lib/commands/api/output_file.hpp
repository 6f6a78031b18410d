// The one way in which a file is written.
#pragma once

#include <string>
#include <string_view>

#include "elfcheck/options.hpp"

namespace elfcheck::api {

/// Throws Failure if the path leads to a file that the analysis may read.
void require_outside_input(const std::string& path, const Options& options);

/// A failed or interrupted write leaves the old file as it was, and nothing beside it. Throws Failure.
void replace_file(const std::string& path, std::string_view bytes);

}  // namespace elfcheck::api
