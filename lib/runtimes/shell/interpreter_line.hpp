// The `#!` line of a script.
#pragma once

#include <string>

#include "fs/view.hpp"

namespace elfcheck::shell {

/// The absolute path of the program that the script names, if nothing is there; else empty.
std::string lost_interpreter_of(const fs::View& view, const std::string& script);

}  // namespace elfcheck::shell
