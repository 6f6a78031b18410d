// Turns search paths and names as written into directories and names as the loader uses them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// glibc: substitutes $ORIGIN, $LIB and $PLATFORM for `owner`. Nothing if one has no usable value.
std::optional<std::string> expand_tokens(const State& state, ObjectId owner, std::string_view text);
bool has_tokens(const Traits& traits, std::string_view text);

/// An RPATH or RUNPATH of `owner`. Null if it lists nothing.
std::shared_ptr<const Directories> expand_tag(State& state, ObjectId owner, std::string_view list);
std::shared_ptr<const Directories> expand_library_path(State& state);

bool is_beneath_default_directory(const Traits& traits, std::string_view path);

}  // namespace elfcheck::loader
