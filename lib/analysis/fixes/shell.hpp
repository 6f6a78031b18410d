// Commands that can be pasted. Whatever a target's names hold stays one word of text in them.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::fixes {

/// One word for a POSIX shell, in printable characters.
std::string shell_word(std::string_view text);

/// Empty if the value cannot be spelt.
std::string dockerfile_env(const std::string& name, const std::string& value);

}  // namespace elfcheck::fixes
