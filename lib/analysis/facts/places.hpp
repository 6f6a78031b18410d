// Paths that stay the same when a target is moved.
#pragma once

#include "facts/facts.hpp"

namespace elfcheck::facts {

class Places {
 public:
  explicit Places(const Facts& facts);

  /// With the folder of the target that it lies in written as $SITE, $PREFIX or $TARGET.
  std::string of(const std::string& path) const;

 private:
  /// Folders and their names, the longest first.
  std::vector<std::pair<std::string, std::string>> folders_;
};

}  // namespace elfcheck::facts
