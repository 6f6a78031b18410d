// Files that have a library's name and are something else, and the links that copying a folder destroys.
#pragma once

#include <string>
#include <vector>

#include "elf/store.hpp"

namespace elfcheck::stack {

/// Completes "PATH is …", such as "a git-lfs pointer, not the file that it stands for". Empty for an ELF
/// file, and for a path where there is nothing at all.
std::string describe_lookalike(const fs::View& view, const std::string& path);

struct BrokenLink {
  /// Where the link should be.
  std::string path;
  /// The name, in the same folder, of the library that has this soname.
  std::string target;
  /// Something else is there: a dead link, or the small file that a copy made of the link.
  bool occupied = false;
};

/// For each library in the folder whose soname does not lead to an ELF file.
std::vector<BrokenLink> find_broken_links(const fs::View& view, const elf::Store& store,
                                          const std::string& folder);

}  // namespace elfcheck::stack
