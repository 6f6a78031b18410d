// Tells the release of a CUDA library without running it.
#pragma once

#include <mutex>
#include <string>

#include "elf/store.hpp"
#include "stack/owners.hpp"
#include "stack/recipe.hpp"
#include "stack/toolkit.hpp"

namespace elfcheck::stack {

/// Safe for several threads. Methods take the view, so that a what-if view can be asked too.
class ReleaseReader {
 public:
  ReleaseReader(const elf::Store& store, const Recipes& recipes, const Owners& owners)
      : store_(store), recipes_(recipes), owners_(owners) {}

  /// From the most trustworthy source that there is. Unknown for a library of no known component.
  KnownRelease of(const fs::View& view, const std::string& path) const;
  /// From the file's own bytes or name only.
  KnownRelease stated_by(const fs::View& view, const std::string& path) const;
  /// From the header that is installed beside the library.
  KnownRelease in_header(const fs::View& view, const std::string& path) const;
  /// Such as "cuDNN 8.9.7"; empty if unknown.
  std::string label_of(const fs::View& view, const std::string& path) const;

  bool is_driver(std::string_view name) const;
  bool is_stub_driver(const fs::View& view, const std::string& path) const;

 private:
  KnownRelease in_symbols(const fs::View& view, const std::string& path) const;
  KnownRelease of_neighbours(const fs::View& view, const std::string& path, const ComponentRule& rule) const;
  KnownRelease find(const fs::View& view, const std::string& path) const;

  const elf::Store& store_;
  const Recipes& recipes_;
  const Owners& owners_;
  mutable std::mutex mutex_;
  mutable StringMap<KnownRelease> by_path_;
};

}  // namespace elfcheck::stack
