// Answers one request for a library: with a loaded object, a new one, or a problem.
#pragma once

#include <optional>
#include <string>

#include "loader/state.hpp"

namespace elfcheck::loader {

struct Mapped {
  ObjectId object = kNoObject;
  /// Neither is set for a file that RTLD_NOLOAD finds and glibc has not loaded.
  std::optional<Problem> problem;
};

/// Records a Search.
Mapped map_object(State& state, const std::string& name, ObjectId requester, Search::Cause cause,
                  bool noload = false);

/// What map_object would settle on, with nothing changed.
Search probe_object(const State& state, const std::string& name, ObjectId caller, bool ignore_loaded);

}  // namespace elfcheck::loader
