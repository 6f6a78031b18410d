// What an image's command has Node load.
#pragma once

#include "container/entry_point.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// If the program is Node, adds each `node_modules` in which its script would look for packages.
void add_node_modules(Subject& subject, const fs::View& view, const container::StartedProgram& program);

}  // namespace elfcheck::target
