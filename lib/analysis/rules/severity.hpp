// The one place that decides how severe a fault is. A rule says only what it knows.
#pragma once

#include <optional>

#include "finding_codes/table.hpp"
#include "simulate/step.hpp"
#include "support/gap.hpp"

namespace elfcheck::rules {

using simulate::Reach;

/// What the fault does to a process that gets to it.
enum class Effect { none, may_misbehave, stops };

/// Something that is not on the target, or was not followed, and that would prevent the failure.
enum class Guess {
  /// The program that opens a plug-in supplies what it lacks.
  host,
  /// A script sets the search path before it starts the program.
  launcher,
  /// A requirement that was not given brings the library.
  absent_requirement,
  /// Other code opens the environment's own copy of the library first.
  preload,
};

struct Evidence {
  /// If absent, the one that is usual for the fault's code.
  std::optional<Effect> effect;
  Reach reach = Reach::certain;
  std::optional<Guess> guess;
  /// One that could have prevented the failure.
  std::optional<gaps::Gap> gap;
};

Severity severity_of(Code code, const Evidence& evidence);

}  // namespace elfcheck::rules
