// Finds the errors of loaders and frameworks in a log.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "finding_codes/table.hpp"
#include "logs/log_text.hpp"

namespace elfcheck::logs {

/// Fields that the message does not give are empty.
struct LoggedError {
  /// The finding code that a check gives for it; absent if the text was no such message after all.
  std::optional<Code> code;
  std::string object;
  std::string library;
  std::string symbol;
  std::string version;
  /// What the message means, in a sentence without a full stop.
  std::string meaning;
  /// It follows from another error, and says little on its own.
  bool is_symptom = false;
  std::size_t count = 1;
  /// The program that was starting, for a message of start-up.
  std::string program;
  /// The symbol with the next line's first word, for a target to settle whether that belongs to it.
  std::string symbol_if_wrapped;
  /// The source files of the Python traceback that it ends, the innermost last.
  std::vector<std::string> frames;
  /// The plug-in that the program says it was opening, where the loader's message names no asker.
  std::string opened;
  /// The Python package that the message itself blames, whichever code raised it.
  std::string package;
};

/// A message, and how to read the text around it.
struct Pattern {
  std::string_view phrase;
  LoggedError (*read)(const LogText&, LogText::Span);
};

/// A message that needs no reading beyond the file that it may start with.
struct Phrase {
  std::string_view phrase;
  Code code;
  std::string_view meaning;
  /// What the file before it is, if one stands there.
  std::string LoggedError::* file = nullptr;
  bool is_symptom = false;
};

struct Messages {
  std::span<const Pattern> patterns;
  std::span<const Phrase> phrases;
};

/// Empty unless what stands there looks like a file.
std::string file_before(const LogText& log, std::size_t position);
LoggedError missing_library(std::string library, std::string object = {});

/// Those of glibc's and musl's loaders, of CPython's importer and of OpenSSL's version check.
Messages loader_messages();
/// Those of one Python package that does not fit another.
Messages python_messages();
Messages use_messages();

struct ParsedLog {
  /// Each distinct error once, in the order of the log. Of many, the first and the last.
  std::vector<LoggedError> errors;
  std::size_t left_out = 0;
  /// A message is repeated so often that the middle of the log was not read for it.
  bool has_gap = false;
};

/// The loaders' and Python's messages, and `more`. Throws Failure for a log past the size limit.
ParsedLog parse_log(std::string_view log, const Messages& more);

}  // namespace elfcheck::logs
