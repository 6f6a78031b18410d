// What to check of a whole system, a root or an image, when the caller names nothing in it.
#pragma once

#include "fs/view.hpp"
#include "support/control.hpp"
#include "target/subject.hpp"
#include "target/variables.hpp"

namespace elfcheck::target {

/// Adds to the subject's targets, which hold an image's entry point if it has one. `name` is the system's
/// in errors, and `variables` are all that its processes get.
void add_system_targets(Subject& subject, const std::string& name, const Variables& variables,
                        const Options& options, const Control& control);

/// The Python that `python` starts in the system, or else its only one.
std::optional<std::string> main_python(const fs::View& view, const Variables& variables,
                                       const Control& control);

}  // namespace elfcheck::target
