// Other ways to run the target that a log suggests: its traceback's imports, or the plug-in that it names.
#pragma once

#include "check/check.hpp"
#include "logs/log_parser.hpp"

namespace elfcheck::commands {

struct Setting {
  Subject subject;
  Options options;
};

std::vector<Setting> suggested_by(const logs::LoggedError& error, const Outcome& usual);

}  // namespace elfcheck::commands
