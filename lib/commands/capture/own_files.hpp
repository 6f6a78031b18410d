// Which files are the user's own. Those are all that are not known to be public.
#pragma once

#include <set>

#include "facts/facts.hpp"

namespace elfcheck::capture {

class OwnFiles {
 public:
  /// `view` shows the same files as the facts' own, and records nothing.
  OwnFiles(const Facts& facts, const fs::View& view);

  /// False for the standard library, and for what a package from an index, a channel or the system installed.
  bool includes(const std::string& real_path, const FileId& id) const;

 private:
  void add_public_files(const fs::View& view, const installed::Distribution& distribution);

  std::vector<std::string> standard_folders_;
  std::set<FileId> public_files_;
};

}  // namespace elfcheck::capture
