// Files that have a library's name and are something else, and the links that copying a folder destroys.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/store.hpp"

namespace elfcheck::facts {

struct Lookalike {
  enum class Kind {
    dead_link,
    flattened_link,
    folder,
    device,
    empty,
    lfs_pointer,
    linker_script,
    static_archive,
    other
  };
  Kind kind = Kind::other;
  /// Of a dead link.
  std::string target;
};

/// Nothing for an ELF file, and for a path where there is nothing at all.
std::optional<Lookalike> lookalike_at(const fs::View& view, const std::string& path);
/// Completes "PATH is …".
std::string to_string(const Lookalike& lookalike);

struct BrokenLink {
  /// Where the link should be.
  std::string path;
  /// The name, in the same folder, of the library that has this soname.
  std::string target;

  auto operator<=>(const BrokenLink&) const = default;
};

/// For each library in the folder whose soname does not lead to an ELF file.
std::vector<BrokenLink> find_broken_links(const fs::View& view, const elf::Store& store,
                                          const std::string& folder);

/// Whether the two differ only after `.so`, as libcudart.so.11.7.99 and its soname libcudart.so.11.0 do.
bool is_versioned_like(std::string_view name, std::string_view soname);

}  // namespace elfcheck::facts
