// Whether a failure on the target is the one in a log.
#pragma once

#include "causes/causes.hpp"
#include "logs/log_parser.hpp"

namespace elfcheck::commands {

/// Pasting loses characters and cuts long names short, but seldom adds any.
bool is_damaged_copy(std::string_view logged, std::string_view real);

/// What follows site-packages or dist-packages; empty if the path has neither.
std::string_view within_site(std::string_view path);

/// The same name, and in a Python environment the same package, whatever the prefix.
bool is_same_file(std::string_view logged, std::string_view real);

/// Zero if the cause disagrees with anything that the log names. Otherwise, the higher the closer.
int agreement(const logs::LoggedError& error, const causes::Cause& cause);

/// Where a file that the log names lies on the target; empty if nowhere.
std::string on_target(const Facts& facts, const std::string& logged);

/// Whether the error names a file that is blamed when this first use lacks something.
bool is_blamed_in_place(const recipes::FirstUse& use, const logs::LoggedError& error);

}  // namespace elfcheck::commands
