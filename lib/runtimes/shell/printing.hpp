// What `echo` and `printf` print.
#pragma once

#include "shell/syntax.hpp"

namespace elfcheck::shell {

enum class Escapes { of_echo, of_format, of_quotes };

std::string unescaped(std::string_view text, Escapes escapes);

/// Both take the words after the command's name.
std::string echoed(Words words, Dialect dialect);
std::string formatted(const Words& words);

}  // namespace elfcheck::shell
