// Proposes changes for a fault. Nothing here is trusted: each is tried in the simulator.
#pragma once

#include <map>

#include "fixes/fixes.hpp"

namespace elfcheck::fixes {

/// Remembers what it learns of folders, since the faults of one target mostly share them.
class Proposer {
 public:
  explicit Proposer(const Facts& facts) : facts_(facts) {}

  /// From the least invasive to the most. One with an obstacle is known not to work.
  std::vector<Attempt> propose(const rules::Fault& fault);

  /// Equal changes are one object, so that each is tried and spelt once.
  std::shared_ptr<const Change> share(Change change);

 private:
  class ForFault;

  struct LostLinks {
    std::shared_ptr<const Change> change;
    StringSet names;
  };

  const LostLinks& lost_links_in(const std::vector<std::string>& folders);
  std::vector<std::string> files_starting_with(std::string_view folder, const std::string& prefix);

  const Facts& facts_;
  std::map<Change, std::shared_ptr<const Change>> changes_;
  std::map<std::vector<std::string>, LostLinks> lost_links_;
  StringMap<std::vector<DirectoryEntry>> listings_;
};

}  // namespace elfcheck::fixes
