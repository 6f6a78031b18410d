// Finds a small set of fixes that together remove every fixable finding.
#pragma once

#include "fixes/fixes.hpp"

namespace elfcheck::fixes {

struct Joint {
  /// Changes of one variable are merged, as each was made from its original value.
  struct Step {
    Change change;
    std::vector<std::shared_ptr<const Change>> parts;
  };

  std::vector<Step> steps;
  bool verified = false;
  /// A failure that is left, if any is.
  std::optional<Obstacle> obstacle;
};

/// Of the changes that end some of these causes, the one that ends most, with those. Null if there is none.
std::pair<std::shared_ptr<const Change>, std::vector<std::size_t>> best_change(
    const Fixes& fixes, const std::vector<std::size_t>& causes);

/// Nothing unless changes were found for several causes.
std::optional<Joint> find_joint_fix(const Facts& facts, const std::vector<rules::Judged>& runs,
                                    const causes::Causes& causes, const Fixes& fixes);

}  // namespace elfcheck::fixes
