// The standard utilities through which scripts pass their settings: cat, grep, sed, tr, cut, head, tail,
// sort, wc, paste and xargs, with their usual options.
#pragma once

#include <functional>

#include "shell/syntax.hpp"
#include "shell/unknown.hpp"

namespace elfcheck::shell {

struct Filtered {
  std::string output;
  Status status = 0;
};

/// Gives the text of these files in a row, or of the standard input for none; nothing if one is not there.
using ReadInput = std::function<std::optional<std::string>(const Words& files)>;

/// Nothing for another program, or for options that are not known.
std::optional<Filtered> filter(const std::string& name, Words words, const ReadInput& read, bool is_busybox);

}  // namespace elfcheck::shell
