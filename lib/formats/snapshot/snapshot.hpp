// What one analysis asked of a filesystem, with the answers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "archive/partial_file.hpp"
#include "elfcheck/filesystem.hpp"
#include "fs/summary.hpp"

namespace elfcheck::snapshots {

/// Format 1 has no summaries. Formats 1 and 2 hold the bytes of text files, where format 3 holds excerpts.
inline constexpr int kCurrentFormat = 3;

struct RecordedFile {
  std::uint64_t size = 0;
  /// Coalesced, and end to end in `packed`.
  std::vector<archive::Range> ranges;
  std::shared_ptr<const File> packed;
  /// Reads that failed.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::errc> refused;
  /// In format 1: all that the loader reads of this ELF file is here, so any other read may simply be
  /// refused.
  bool has_tables = false;
  /// Summaries and excerpts, by kind. One without a value could not be made of the original either.
  std::map<std::string, std::optional<std::string>> summaries;
};

/// The paths that an old snapshot was asked about in vain. Safe for several threads.
class UnrecordedPaths {
 public:
  void add(const std::string& path);
  /// By name, so that it does not depend on the order of the threads. Nothing if there is none.
  std::optional<std::string> first() const;

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> first_;
};

struct Snapshot {
  /// The release that wrote it.
  std::string writer;
  int format = kCurrentFormat;
  /// What was analysed and how, each a keyword and its values. They mean nothing to this part.
  std::vector<std::vector<std::string>> settings;

  std::map<std::string, IoResult<FileStatus>> statuses;
  std::map<std::string, IoResult<std::string>> links;
  std::map<std::string, IoResult<std::vector<DirectoryEntry>>> listings;
  std::map<std::string, std::errc> unopenable;
  std::map<FileId, RecordedFile> files;
};

/// Answers as the original did. A question that was never put to the original throws, with a message that
/// begins with `name`: any answer would be a guess, and could make a false finding. That is Unanswerable, or,
/// if the answers are an earlier release's and `unrecorded` is given to note the question in, Unrecorded.
std::shared_ptr<const FileSystem> replay(std::shared_ptr<const Snapshot> snapshot, std::string name,
                                         std::shared_ptr<UnrecordedPaths> unrecorded = nullptr);

}  // namespace elfcheck::snapshots
