// Where each reference is bound. Loading establishes only that references resolve, so this is worked out
// when it is asked for, from the scopes as they were.
#pragma once

#include <string_view>
#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

std::vector<Binding> find_bindings(const State& state, ObjectId object, std::string_view symbol);

}  // namespace elfcheck::loader
