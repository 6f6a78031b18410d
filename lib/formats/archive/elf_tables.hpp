// Which bytes of an ELF file the analysis reads.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "archive/partial_file.hpp"
#include "archive/wanted.hpp"

namespace elfcheck::archive {

struct ElfTables {
  /// Coalesced.
  std::vector<Range> ranges;
  /// `file` refused bytes that the loader reads.
  bool lacks_tables = false;
  /// It refused the bytes that tell the library's release.
  bool lacks_version = false;
  /// A dynamic loader, which is searched from end to end for its built-in paths.
  bool is_loader = false;
};

/// Runs the ELF reader and notes what it asks for, so that this cannot fall behind the reader.
ElfTables find_tables(const File& file, std::string_view path, const Wanted& wanted);

/// Where the tables may lie beyond the first `window` bytes, which `head` holds. The answer is needed before
/// the dynamic section has come by, so it goes by the program headers. At most `2 * window` bytes, coalesced.
std::vector<Range> guess_later_tables(const File& head, std::uint64_t window, std::string_view path,
                                      const Wanted& wanted);

}  // namespace elfcheck::archive
