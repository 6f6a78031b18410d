// The drivers that a host such as the Vulkan loader finds by files that name them.
#pragma once

#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// As the host gives them to dlopen.
std::vector<std::string> libraries_in_manifests(const Run& run, const recipes::Host& host);

}  // namespace elfcheck::simulate
