// What a change could do when it is pasted, beyond what the simulator sees of it.
#pragma once

#include "fixes/fixes.hpp"

namespace elfcheck::fixes {

/// Why a change that ends a fault must not be offered all the same. `run` is the fault's, and may be null.
std::optional<Obstacle> harm_of(const Facts& facts, const Change& change, const simulate::Run* run);

/// The venv, conda prefix or site folder that holds `path`, if the user did not name it; else empty.
std::string other_environment_of(const Facts& facts, const std::string& path);

}  // namespace elfcheck::fixes
