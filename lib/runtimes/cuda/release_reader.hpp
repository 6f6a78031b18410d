// Tells the release of a CUDA library without running it.
#pragma once

#include <array>
#include <mutex>
#include <string>

#include "cuda/toolkit.hpp"
#include "elf/store.hpp"
#include "fs/summary.hpp"
#include "installed/owners.hpp"
#include "recipes/recipe.hpp"

namespace elfcheck::cuda {

/// What is read of libraries beyond their tables: the start of some symbols, and all of a small driver.
inline constexpr const char* kFilesWithVersionSymbols = "libcudnn*";
inline constexpr std::array kVersionSymbols{"cudnnGetVersion", "cudnn_*_version"};
inline constexpr std::size_t kVersionSymbolBytes = 16;
inline constexpr std::size_t kMaxStubSize = std::size_t{256} << 10;

/// The toolkit's stub and the shim of WSL are numbered 1.0 and 1.1.
inline bool is_real_driver(const Release& release) { return release[0] >= 100; }

/// The number that cudaRuntimeGetVersion stores, found in the code of a libcudart for x86-64.
const fs::Summariser& runtime_release_summariser();

/// Safe for several threads. Methods take the view, so that a what-if view can be asked too.
class ReleaseReader {
 public:
  ReleaseReader(const elf::Store& store, const recipes::Recipes& recipes, const installed::Owners& owners)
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
  KnownRelease by_traces(const fs::View& view, const std::string& path) const;
  KnownRelease of_neighbours(const fs::View& view, const std::string& path,
                             const recipes::ComponentRule& rule) const;
  KnownRelease find(const fs::View& view, const std::string& path) const;

  const elf::Store& store_;
  const recipes::Recipes& recipes_;
  const installed::Owners& owners_;
  mutable std::mutex mutex_;
  mutable StringMap<KnownRelease> by_path_;
};

}  // namespace elfcheck::cuda
