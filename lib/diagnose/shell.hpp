// Commands that can be pasted. Whatever a target's names hold stays one word of text in them.
#pragma once

#include <string>
#include <string_view>

#include "diagnose/subject.hpp"

namespace elfcheck::diagnose {

/// One word for a POSIX shell, in printable characters.
std::string shell_word(std::string_view text);

/// The command as it is, or as a Dockerfile line for an image.
std::string run_command(Subject::Place place, const std::string& command);
/// Sets a variable, or with an empty value unsets it.
std::string set_variable(Subject::Place place, const std::string& name, const std::string& value);

}  // namespace elfcheck::diagnose
