// A finding that still knows the run it came from, and the rules that produce them. The rules are cheap and
// run again in every what-if world; causes and fixes are added once, afterwards.
#pragma once

#include <string>
#include <vector>

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

struct Fault {
  Finding finding;
  /// Null for one that needs no process.
  const Run* run = nullptr;
  loader::ObjectId object = loader::kNoObject;
  loader::ObjectId provider = loader::kNoObject;
  /// The search that failed.
  loader::SearchId search = loader::kNoSearch;
  /// The request of the step that failed.
  std::string request;
  bool is_load_failure = false;
  /// The same for the same fault in any scenario and any world.
  std::string key;
};

using Faults = std::vector<Fault>;

/// Fills in the paths from the objects, and the key.
Fault make_fault(const Run* run, Finding finding, loader::ObjectId object = loader::kNoObject,
                 loader::ObjectId provider = loader::kNoObject);

/// All the rules below that take a run.
Faults faults_of(const Analysis& analysis, const Run& run);

void add_load_faults(const Analysis& analysis, const Run& run, Faults& faults);
/// Releases that do not belong together. Comes after the load faults, which it does not repeat.
void add_version_faults(const Analysis& analysis, const Run& run, Faults& faults);
void add_driver_faults(const Analysis& analysis, const Run& run, Faults& faults);
void add_declared_library_faults(const Run& run, Faults& faults);
/// The traces of an upgrade by hand that went wrong.
void add_install_faults(const Analysis& analysis, const Run& run, Faults& faults);

/// For the folders that were given as targets.
Faults broken_link_faults(const Analysis& analysis, const World& world);
Faults pairing_faults(const Analysis& analysis);

/// What an image asks of the GPU runtime.
std::vector<Finding> container_findings(const Analysis& analysis);

/// The driver that the run would meet: that of --driver, or else of the target's files.
stack::KnownRelease driver_of(const Analysis& analysis, const Run& run);

/// The path that a search settled on; empty if it found none, or was answered by a loaded object.
std::string chosen_path(const loader::Search& search);

}  // namespace elfcheck::diagnose
