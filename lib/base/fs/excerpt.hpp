// The part of a file that the analysis needs. A target's text files may hold passwords, so a snapshot keeps
// excerpts and never the bytes that they were taken from. Of plain reads it keeps only those of ELF files.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "fs/summary.hpp"
#include "fs/view.hpp"

namespace elfcheck::fs {

struct Excerpt {
  /// Tells it from the other excerpts of the same file. Snapshots store it, so it must not change.
  std::string kind;
  std::function<IoResult<std::string>(const File& file)> take;
};

/// A file of a snapshot, which is being recorded or replayed.
class SnapshotFile : public SummarisedFile {
 public:
  virtual IoResult<std::string> excerpt(const Excerpt& wanted) const = 0;
};

IoResult<std::string> excerpt_of(const File& file, const Excerpt& wanted);

/// Gives what `reduce` makes of the file's text, or `file_too_large` past the limit.
IoResult<std::string> read_excerpt(const View& view, std::string_view path, std::string kind,
                                   const std::function<std::string(std::string_view text)>& reduce,
                                   std::size_t limit = View::kMaxTextSize);

/// The whole of a file that cannot hold private text: a list of paths, or a file of Python's standard
/// library.
IoResult<std::string> read_public(const View& view, std::string_view path,
                                  std::size_t limit = View::kMaxTextSize);

/// The file's lines without what follows a `#`, trimmed.
IoResult<std::string> read_without_comments(const View& view, std::string_view path, std::size_t limit);

/// The trimmed lines that start with one of the prefixes.
std::string lines_starting_with(std::string_view text, std::initializer_list<std::string_view> prefixes);

}  // namespace elfcheck::fs
