// Opening each library of a long chain on its own takes time and memory that grow with the square of its
// length. So among many libraries, one that another needs gets a plan only if nothing turns out to load it.
#pragma once

#include <deque>
#include <set>
#include <vector>

#include "diagnose/run.hpp"

namespace elfcheck::diagnose {

class DeferredPlans {
 public:
  /// Takes such plans out of the analysis.
  explicit DeferredPlans(Analysis& analysis);

  /// Puts back some of those whose files no run has loaded, and says whether there were any.
  bool add_unloaded(const std::deque<Run>& runs);

 private:
  Analysis& analysis_;
  std::deque<Plan> waiting_;
  std::set<const elf::Object*> loaded_;
  std::size_t runs_seen_ = 0;
  std::size_t batch_size_ = 1;
};

}  // namespace elfcheck::diagnose
