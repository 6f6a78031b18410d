// Runs plans in one world.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

/// Starts each interpreter and imports each framework once, and forks the other runs from those. Safe for
/// several threads.
class Simulation {
 public:
  Simulation(const Analysis& analysis, World world) : analysis_(analysis), world_(std::move(world)) {}

  const World& world() const { return world_; }
  /// The run refers to the world's system, so must not outlive this.
  Run run(const Plan& plan) const;
  /// Up to the point where libraries begin to be used.
  Run load(const Plan& plan) const;

 private:
  using Frameworks = std::vector<const stack::Framework*>;
  struct Shared {
    std::once_flag once;
    Run run;
  };

  Run fork(const Plan& plan, const Frameworks& frameworks) const;
  void load_file(Run& run) const;
  Run load_python(const Plan& plan) const;

  const Analysis& analysis_;
  World world_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const Python*, Frameworks>, Shared> shared_;
};

}  // namespace elfcheck::diagnose
