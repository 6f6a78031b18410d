// The variables that an analysis uses. No other reaches a Subject, so none can reach a report or a snapshot.
#pragma once

#include <map>
#include <string>

#include "diagnose/subject.hpp"
#include "elfcheck/options.hpp"

namespace elfcheck::api {

using Variables = std::map<std::string, std::string>;

/// Empty if it is not set.
std::string value_of(const Variables& variables, const std::string& name);

/// Applies --library-path and --preload.
void apply_overrides(Variables& variables, const Options& options);

/// Those of `inherited` that matter at `place`, with the overrides applied.
Variables used_variables(const Variables& inherited, diagnose::Subject::Place place, const Options& options);

}  // namespace elfcheck::api
