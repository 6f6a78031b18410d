// Where each reference is bound. Loading establishes only that references resolve, so this is worked out
// when it is asked for, from the scopes as they were.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

std::vector<Binding> find_bindings(const State& state, ObjectId object, std::string_view symbol);
std::vector<Binding> find_bindings_of(const State& state, ObjectId object,
                                      std::span<const std::uint32_t> symbols);

}  // namespace elfcheck::loader
