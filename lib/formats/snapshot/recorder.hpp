// A filesystem that passes every question on, and notes it for a snapshot.
#pragma once

#include <memory>
#include <mutex>

#include "snapshot/snapshot.hpp"

namespace elfcheck::snapshots {

/// Must outlive the files that it opens.
class Recorder final : public FileSystem {
 public:
  explicit Recorder(std::shared_ptr<const FileSystem> original);

  IoResult<FileStatus> status(const std::string& path) const override;
  IoResult<std::string> read_link(const std::string& path) const override;
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override;
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override;

  struct TakenExcerpt {
    std::string path;
    FileId id;
    std::string kind;
    std::string_view text;
  };
  /// Those taken so far, and the summaries, ordered by path. The texts last until the next question.
  std::vector<TakenExcerpt> excerpts() const;

  /// Call when the analysis has ended. Throws Failure if a file has changed since.
  Snapshot finish() const;

 private:
  class OpenFile;

  template <typename Answer>
  Answer note(std::map<std::string, Answer>& answers, const std::string& path, const Answer& answer) const;

  std::shared_ptr<const FileSystem> original_;
  mutable std::mutex mutex_;
  mutable Snapshot snapshot_;
  mutable std::map<FileId, std::string> paths_;
};

}  // namespace elfcheck::snapshots
