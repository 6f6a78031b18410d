// An image as a Subject: its files, its own settings, and what it starts.
#pragma once

#include <string>
#include <vector>

#include "api/targets/input.hpp"
#include "api/targets/variables.hpp"
#include "diagnose/subject.hpp"

namespace elfcheck::api {

/// A filesystem to analyse, before any target in it has been chosen.
struct OpenedSystem {
  /// For errors.
  std::string name;
  diagnose::Subject subject;
  /// All that its processes get, of which the subject has only the ones that matter.
  Variables inherited;
  /// An image's Entrypoint and Cmd.
  std::vector<std::string> command;
};

OpenedSystem open_image(const ArchiveInput& input, const Options& options, const Control& control);

/// Adds the programs that the system's command starts as targets.
void add_entry_point(OpenedSystem& system);

}  // namespace elfcheck::api
