// The entries of an archive, one after another, through libarchive.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "archive/reading.hpp"
#include "archive/stream.hpp"

namespace elfcheck::archive {

enum class EntryKind { file, directory, symlink, hard_link, other };

struct EntryHeader {
  /// Absolute and normalised, so `..` cannot lead out of the archive.
  std::string path;
  EntryKind kind = EntryKind::other;
  std::uint32_t mode = 0;
  std::uint64_t size = 0;
  std::string link_target;
  /// Where the contents lie in a tar archive, unless they are stored sparse.
  std::optional<std::uint64_t> offset;
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
};

bool is_tar(std::string_view start);
bool is_zip(std::string_view start);

/// Every method throws Failure for a damaged archive, and does so again if it is called again.
class EntryReader {
 public:
  enum class Format { tar, zip, ar, cpio };

  EntryReader(Stream& archive, Reading& reading, Format format = Format::tar);
  /// Seeks past contents that are not read.
  EntryReader(const File& archive, Format format, Reading& reading);
  ~EntryReader();

  std::optional<EntryHeader> next();
  /// Of the current entry, with zeros for the holes of a sparse file.
  Stream& contents();
  /// After the last entry: whether a tar archive closed with its block of zeros and was not cut short.
  bool saw_end_marker() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace elfcheck::archive
