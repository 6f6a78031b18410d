// An image as a Subject: its files, its own settings, and what it starts.
#pragma once

#include <string>
#include <vector>

#include "container/entry_point.hpp"
#include "target/input.hpp"
#include "target/subject.hpp"
#include "target/variables.hpp"

namespace elfcheck::target {

/// A filesystem to analyse, before any target in it has been chosen.
struct OpenedSystem {
  /// For errors.
  std::string name;
  Subject subject;
  /// All that its processes get, of which the subject has only the ones that matter.
  Variables inherited;
  /// An image's Entrypoint and Cmd.
  std::vector<std::string> command;
  /// It is an archive of folders, and no system.
  bool is_plain = false;
};

OpenedSystem open_image(const ArchiveInput& input, const Options& options, const Control& control);

bool runs_with_gpu(const Subject& subject, const Options& options);
/// Changes the files as the start of the command does, and states that: the GPU runtime, ldconfig, the user.
void apply_start(Subject& subject, const Options& options);

/// Takes the variables and the run script of an Apptainer image from its files. Leaves any other system
/// alone.
void read_apptainer_settings(OpenedSystem& system);

/// Adds the programs that the system's command starts as targets, and returns them. The variables and the
/// user become the last one's.
std::vector<container::StartedProgram> add_entry_point(OpenedSystem& system, const Options& options);

}  // namespace elfcheck::target
