// What is run in a Python environment, and with which variables.
#pragma once

#include <string>

#include "container/entry_point.hpp"
#include "elfcheck/options.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// If the program is a Python that runs a file or a module, gives that to the target for its environment,
/// which is added if there is none.
void add_python_command(Subject& subject, const fs::View& view, const container::StartedProgram& program);

/// A conda prefix that is the only target, and is not active, is taken as activated. Of any other, an
/// assumption tells what activation would change.
void apply_conda_activation(Subject& subject, const Variables& inherited, const Options& options);

}  // namespace elfcheck::target
