// Reads the log and writes the report.
#pragma once

#include <optional>
#include <string>

#include "elfcheck/result.hpp"

namespace elfcheck::cli {

/// "-" is standard input.
Result<std::string> read_log(const std::string& path);

/// An empty path or "-" is standard output.
std::optional<Error> write_output(const std::string& path, const std::string& text);

}  // namespace elfcheck::cli
