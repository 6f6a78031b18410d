// The options of a built-in or a utility, as getopt reads them.
#pragma once

#include <map>

#include "shell/syntax.hpp"

namespace elfcheck::shell {

struct Given {
  std::multimap<char, std::string> options;
  Words operands;

  bool has(char letter) const { return options.contains(letter); }
  std::string value(char letter, const std::string& otherwise = "") const {
    return has(letter) ? options.find(letter)->second : otherwise;
  }
};

/// `letters` has a colon after each that takes a value. Nothing if there is another option.
std::optional<Given> read_options(const Words& words, std::string_view letters);

}  // namespace elfcheck::shell
