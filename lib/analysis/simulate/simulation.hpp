// Carries out plans on the target, or on one what-if view of it.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "simulate/python_steps.hpp"
#include "simulate/run.hpp"

namespace elfcheck::simulate {

/// Starts each interpreter and imports each framework once, and forks the other runs from those. Safe for
/// several threads.
class Simulation {
 public:
  explicit Simulation(const Facts& facts) : facts_(std::make_shared<Facts>(facts)) {}

  const Facts& facts() const { return *facts_; }

  Run run(const Plan& plan) const;
  /// Up to the point where libraries begin to be used.
  Run load(const Plan& plan) const;
  /// Makes the loads of each run again in one process, and goes on to use them. That takes far less time than
  /// following their source. It stops at a load that fails.
  Run rehearse(const Plan& plan, const std::vector<const Run*>& runs) const;

 private:
  struct Shared {
    std::once_flag once;
    Run run;
  };

  struct Survey {
    std::once_flag once;
    std::set<const python::Package*> at_issue;
  };

  static void use(Run& run);
  bool has_source_at_issue(const Plan& plan) const;
  Run fork(const Plan& plan, const Frameworks& frameworks) const;

  std::shared_ptr<const Facts> facts_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const Python*, Frameworks>, Shared> shared_;
  mutable std::map<const Python*, Survey> surveys_;
};

}  // namespace elfcheck::simulate
