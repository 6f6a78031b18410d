// Lays changes over a target. Sessions and the search for fixes both suppose things this way.
#pragma once

#include <memory>
#include <span>

#include "elfcheck/change.hpp"
#include "loader/process.hpp"
#include "support/control.hpp"
#include "target/opened.hpp"

namespace elfcheck::target {

/// The files of `system` after those of the changes that touch files and install nothing. Throws Failure for
/// one that cannot be made.
std::shared_ptr<const FileSystem> changed_files(const loader::System& system,
                                                std::span<const Change> changes);

/// Says whether the change is one that the options can express, and then makes it there.
bool change_options(Options& options, const Change& change);

/// For all other changes.
void change_target(Opened& opened, std::span<const Change> changes, const Options& options,
                   const Control& control);

}  // namespace elfcheck::target
