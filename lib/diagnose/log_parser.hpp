// Finds the errors of loaders and frameworks in a log.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::diagnose {

/// Fields that the message does not give are empty.
struct LoggedError {
  /// The finding code that a check gives for it.
  std::string code;
  std::string object;
  std::string library;
  std::string symbol;
  std::string version;
  /// What the message means, in a sentence without a full stop.
  std::string meaning;
  /// It follows from another error, and says little on its own.
  bool is_symptom = false;
  std::size_t count = 1;
};

/// Each distinct error once, in the order of the log. Throws Failure for a log past the size limit.
std::vector<LoggedError> parse_log(std::string_view log);

}  // namespace elfcheck::diagnose
