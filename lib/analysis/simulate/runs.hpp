// Carries out many plans, on all cores.
#pragma once

#include <memory>
#include <vector>

#include "simulate/simulation.hpp"

namespace elfcheck::simulate {

struct Runs {
  std::vector<std::shared_ptr<const Run>> all;
  std::vector<std::string> assumptions;
  /// Those of no one run.
  std::vector<gaps::Gap> gaps;
};

/// Opening each library of a long chain on its own takes time and memory that grow with the square of its
/// length. So among many libraries, one that another needs is opened only if nothing turns out to load it.
Runs run_plans(const Simulation& simulation, Plans plans);

/// One for each of the runs whose files may call dlopen.
Runs run_possible_calls(const Facts& facts, const Runs& runs);

/// Whether the loads of the `parts`, made in one process, show a fault that none of those has alone.
using HasNewFault = std::function<bool(Run together, const std::vector<const Run*>& parts)>;

/// Both orders of each two frameworks, and of two packages that load different files under one soname,
/// different exclusive runtimes, too much static thread-local storage, or files that define each other's
/// symbols. Takes the runs in which nothing failed, and those in which something did.
Runs run_import_pairs(const Simulation& simulation, const std::vector<const Run*>& loading,
                      const std::vector<const Run*>& failing, const HasNewFault& has_new_fault);

}  // namespace elfcheck::simulate
