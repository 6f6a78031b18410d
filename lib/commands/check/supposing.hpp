// Checks a whole target again after a change of its packages or variables, and compares the two results.
#pragma once

#include "check/check.hpp"
#include "fixes/fixes.hpp"

namespace elfcheck::commands {

/// It refers to its own members, so it stays where it was made.
class Recheck {
 public:
  /// Throws Failure if the changed target cannot be analysed.
  Recheck(const Outcome& before, const causes::Causes& causes_before, Subject changed);

  const Facts& facts() const { return outcome_.facts; }
  /// What keeps the change from being a verified fix for the cause: the cause itself, an error in one of its
  /// scenarios, or something that is worse than before. Null if there is nothing.
  const causes::Cause* obstacle_for(const causes::Cause& cause) const;
  /// A warning that an error used to hide; null if there is none.
  const causes::Cause* new_warning() const;
  std::string describe(const causes::Cause& cause, const char* how_it_fails) const;

 private:
  bool is_new(const causes::Cause& cause) const;

  const causes::Causes& before_;
  Subject subject_;
  Outcome outcome_;
  causes::Causes causes_;
};

/// Fills `fixes.supposed`: with releases from the wheels at hand, and with the user's site turned off.
void suppose_fixes(const Outcome& outcome, const causes::Causes& causes, fixes::Fixes& fixes);

}  // namespace elfcheck::commands
