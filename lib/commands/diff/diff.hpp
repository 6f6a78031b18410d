// What is new and what is fixed from one target to another, and which libraries changed.
#pragma once

#include "facts/facts.hpp"

namespace elfcheck::commands {

Report diff(const Facts& older, const Facts& newer);

}  // namespace elfcheck::commands
