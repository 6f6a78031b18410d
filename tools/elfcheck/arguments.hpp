// The command line, read into the library's options.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elfcheck/elfcheck.hpp"

namespace elfcheck::cli {

struct Arguments {
  std::string command = "check";
  /// The name for `why`, or the log for `explain`.
  std::string operand;
  Options options;
  Style style;
  std::string output;
  /// "auto", "always" or "never".
  std::string color = "auto";
  /// Absent for `--fail-on never`.
  std::optional<Severity> fail_on = Severity::error;
  LddMode ldd;
  NeedsMode needs;
  /// If set, print this and do nothing else.
  std::string help;
};

Result<Arguments> parse_arguments(const std::vector<std::string>& words);

}  // namespace elfcheck::cli
