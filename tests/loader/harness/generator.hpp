// Random scenarios, the same for a seed on every machine.
#pragma once

#include <cstdint>
#include <string>

#include "loader/traits.hpp"

namespace elfcheck::test {

/// A description. `traits` keeps out what would crash that loader, since a crash has no right prediction.
std::string generate_scenario(std::uint64_t seed, const loader::Traits& traits, bool with_dlopen);

}  // namespace elfcheck::test
