// From the caller's options to a Subject: opens archives, and detects what each target is.
#pragma once

#include "elfcheck/options.hpp"
#include "support/control.hpp"
#include "target/opened.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// Throws Failure, naming the path and the cause, for a target that is missing or of no known kind.
Subject open_subject(const Options& options, const Control& control);

/// The same, and a snapshot also fills in the options that it was taken with, where `options` has defaults.
Subject open_subject(Options& options, const Control& control);

/// The two halves of that. Only the first reads archives.
Opened open_target(const Options& options, const Control& control);
Subject choose_targets(const Opened& opened, Options& options, const Control& control);
/// Without the changes of apply_start, as a snapshot records it.
Subject choose_targets_at_rest(const Opened& opened, Options& options, const Control& control);

/// Lays packages, which lie on this host, over a target that keeps its own targets.
void install_over(Opened& opened, std::vector<std::string> paths, const Options& options,
                  const Control& control);

}  // namespace elfcheck::target
