// For the commands that take plain files: the system that holds them, without detecting what each one is.
#pragma once

#include <string>
#include <vector>

#include "elfcheck/options.hpp"
#include "support/control.hpp"
#include "target/subject.hpp"

namespace elfcheck::target {

struct OpenedFiles {
  Subject subject;
  std::vector<std::string> paths;
};

/// The first target may be an image, a root or a snapshot, which then holds the others. With no others, the
/// files are its own programs.
OpenedFiles open_files(Options& options, const Control& control);

/// The host, the root or the first target, with nothing in it chosen.
Subject open_bare_system(Options options, const Control& control);

}  // namespace elfcheck::target
