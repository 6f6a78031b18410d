// Environment variables, and other settings that are text by name.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace elfcheck {

using Variables = std::map<std::string, std::string>;

/// In a snapshot, stands for a value that may be a secret and that the check did not need.
inline constexpr const char* kWithheldValue = "(withheld)";

/// Whether a value says too little to be a secret: nothing, a small number, or a word such as "true".
bool is_switch(std::string_view value);

/// Empty if it is not set.
inline std::string value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? std::string() : found->second;
}

}  // namespace elfcheck
