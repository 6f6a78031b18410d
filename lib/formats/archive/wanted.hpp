// What a reader of a stream is told to keep beyond the loader's tables, as it cannot go back for it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "fs/path.hpp"
#include "fs/summary.hpp"
#include "support/text.hpp"

namespace elfcheck::archive {

struct Wanted {
  static constexpr std::size_t kSymbolBytes = 16;

  struct Whole {
    std::string path_glob;
    std::uint64_t max_size = 0;
  };

  std::vector<Whole> whole;
  /// Globs for file names, and for the dynamic symbols in such files whose first kSymbolBytes are read.
  std::vector<std::string> files_with_symbols;
  std::vector<std::string> symbols;
  /// The ELF files whose read-only data is searched, if they define a symbol that starts so.
  std::vector<Whole> with_constants;
  std::string symbol_prefix_for_constants;
  /// Each is given as much of an ELF file as is held at once.
  std::vector<fs::Summariser> summarisers;
  /// The kinds for which a file is read again whole, if what was held did not do.
  std::vector<std::string> needed_summaries;

  bool is_whole(std::string_view path, std::uint64_t size) const { return is_among(whole, path, size); }
  bool has_constants(std::string_view path, std::uint64_t size) const {
    return is_among(with_constants, path, size);
  }
  static bool is_among(const std::vector<Whole>& files, std::string_view path, std::uint64_t size) {
    return std::ranges::any_of(files, [&](const Whole& file) {
      return size <= file.max_size && glob_matches(file.path_glob, path);
    });
  }
  bool has_symbols(std::string_view path) const {
    return any_glob_matches(files_with_symbols, fs::name_of(path));
  }
};

}  // namespace elfcheck::archive
