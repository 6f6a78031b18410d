// What a target can still tell about an error that none of its scenarios meets.
#pragma once

#include "check/check.hpp"
#include "logs/log_parser.hpp"

namespace elfcheck::commands {

/// Adds the load order that would fail so, or the copy that won, or else says that nothing matches.
void look_further(const Outcome& outcome, const logs::LoggedError& error, Finding& finding);

}  // namespace elfcheck::commands
