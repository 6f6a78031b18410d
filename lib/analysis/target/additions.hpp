// Files and folders of this host, laid over a target.
#pragma once

#include "elfcheck/options.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

/// As a Dockerfile's COPY would. Returns a target for each. Throws Failure for a source that cannot be read.
std::vector<Target> add_host_files(Subject& subject, const std::vector<Addition>& additions);

}  // namespace elfcheck::target
