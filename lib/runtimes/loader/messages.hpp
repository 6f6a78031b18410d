// The frames in which the loaders print an error.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

#include "loader/state.hpp"

namespace elfcheck::loader {

/// An errno as this loader spells it in the current step.
std::string error_text(const State& state, std::errc error);

/// glibc: "OBJECT: TEXT" as dlerror() returns it, or at start-up behind the program and the occasion.
std::string glibc_error(const State& state, std::string_view object, std::string_view text,
                        std::string_view occasion = "error while loading shared libraries");

/// glibc: the same as a dying process prints it, which a lazy call does in any step.
std::string glibc_fatal_error(const State& state, std::string_view object, std::string_view text,
                              std::string_view occasion);

}  // namespace elfcheck::loader
