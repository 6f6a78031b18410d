// Binds the references of a step's new objects, and finds those that fail now or at a lazy call.
#pragma once

#include <vector>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// `order` is that of relocation_order, with every object's scopes in place.
void relocate(State& state, const std::vector<ObjectId>& order, bool lazy, Step& step);

/// Whether this reference waits for its first use; for musl, whether it may stay unresolved.
bool is_deferred(const State& state, ObjectId object, std::uint32_t reference);

std::vector<Problem> find_failing_lazy_calls(const State& state, ObjectId first);

}  // namespace elfcheck::loader
