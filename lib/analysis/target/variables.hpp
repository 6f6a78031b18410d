// The variables that an analysis uses. Any other may be a secret, and is kept apart from them.
#pragma once

#include <string>
#include <string_view>

#include "elfcheck/options.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// Whether a Subject has this variable if its processes do. Of any other, nothing is known.
bool is_used_variable(std::string_view name);

/// The same, or it instructs the runtime that starts an image.
bool matters_at(Subject::Place place, std::string_view name);

/// Applies --library-path and --preload.
void apply_overrides(Variables& variables, const Options& options);

/// Those of `inherited` that matter at `place`, with the overrides applied.
Variables used_variables(const Variables& inherited, Subject::Place place, const Options& options);

std::shared_ptr<const OtherVariables> other_variables(Variables inherited);

}  // namespace elfcheck::target
