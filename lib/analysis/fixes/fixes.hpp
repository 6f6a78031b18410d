// The search for fixes: each change is made in a what-if view, and the scenarios that it reaches run again.
#pragma once

#include "causes/causes.hpp"
#include "fixes/change.hpp"

namespace elfcheck::fixes {

/// What stands in the way of a change, or is left after it.
struct Obstacle {
  enum class Kind {
    /// One of the what-if view.
    fault,
    /// The library `name` would come from outside the folders that were to be checked.
    leaves_target,
    /// The target's driver, `name`, would not be found.
    loses_driver,
    /// The folder `path` cannot replace a wheel, as it lacks the library `name`.
    incomplete,
    /// Nor can it if `path` is older than the wheel's copy.
    older,
    /// The what-if view could not be analysed, for the reason `name`.
    not_analysed,

    // Harm that the simulator would not see.
    /// It changes files of the environment `path`, which the user did not name.
    other_environment,
    /// The library `path` would replace the C library's function `name` in every program.
    takes_over,
    /// Programs that need only the C library do not start with `path` preloaded.
    stops_other_programs,
    /// Every program would get the C library `path`.
    other_c_library,
    /// Anyone may write to the folder `path`.
    shared_folder,
    /// It lets everyone into the home folder `path`.
    opens_home,
    /// It deletes `path`, which a package installed or the linker needs.
    file_in_use,
    /// The RECORD of the wheel `name` lists `path`, which is no file of its site folder.
    removes_too_much,
  };
  Kind kind = Kind::fault;
  std::string path;
  std::string name;
  rules::TwoReleases releases;
  /// Keeps its run alive.
  std::shared_ptr<const rules::Fault> fault;
};

struct Attempt {
  enum class Verdict {
    /// The fault is gone, its scenarios load, and no other is worse. A warning may be left.
    verified,
    /// It ends the fault and does no harm, but another fault still stops the scenario.
    partial,
    rejected,
  };
  std::shared_ptr<const Change> change;
  Verdict verdict = Verdict::rejected;
  std::optional<Obstacle> obstacle;
};

/// A change of packages. It needs files that the target lacks, so it cannot be tried.
struct Remedy {
  enum class Kind {
    // These mend the cause that metadata shows.
    restore,
    settle_conflicts,
    fit_asker,
    meet_requirements,
    // These are for when nothing on the target will do.
    reinstall,
    match_framework,
    upgrade_provider,
    upgrade_user,
    choose_numpy,
    other_cuda_build,
    add_component,
    add_to_system,
    use_alternative,
  };
  Kind kind;
  ChangePackages change;
  /// Why there is no command.
  std::optional<Obstacle> harm;

  bool mends_cause() const { return kind <= Kind::meet_requirements; }
};

/// For each cause. Those of a kind are merged over all causes, so that one command mends them all.
std::vector<std::vector<Remedy>> find_remedies(const Facts& facts, const causes::Causes& causes,
                                               const std::vector<std::vector<Attempt>>& attempts);

/// NVIDIA's wheel or conda package that has the library which the fault is about.
std::optional<ChangePackages> component_package(const Facts& facts, const rules::Fault& fault);

/// The distribution's packages for all that the faults miss, and that their imports would miss next.
std::optional<ChangePackages> system_packages(const Facts& facts,
                                              const std::vector<const rules::Fault*>& faults);
bool is_in_system_package(const installed::System& system, const rules::Fault& fault);

/// A change after which the whole target was checked again.
struct Supposed {
  /// Of packages, or of a variable.
  Change change;
  /// The wheels of this host that were laid over the target.
  std::vector<std::string> wheels;
  /// Why it does not mend the cause; empty if it is verified.
  std::string failure;
  /// A warning that comes to light.
  std::string leaves;
};

struct Fixes {
  /// A count and not a time, so that the report is the same on every machine.
  static constexpr std::size_t kMaxRuns = 60'000;

  /// For each error and warning, in the order of the causes. Changes that leave the fault are not listed.
  std::vector<std::vector<Attempt>> by_cause;
  std::vector<std::vector<Remedy>> remedies;
  /// In the order in which they were tried, so a verified one is the last.
  std::vector<std::vector<Supposed>> supposed;
  bool stopped_early = false;
};

Fixes find_fixes(const Facts& facts, const std::vector<rules::Judged>& runs, const causes::Causes& causes);

}  // namespace elfcheck::fixes
