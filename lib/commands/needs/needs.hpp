// What has to be shipped with a program, and what the other machine needs.
#pragma once

#include "elfcheck/session.hpp"

namespace elfcheck::commands {

/// Throws Failure, or Cancelled.
Report needs(const Session& given, const NeedsMode& mode);

}  // namespace elfcheck::commands
