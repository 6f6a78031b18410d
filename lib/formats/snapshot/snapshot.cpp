#include "snapshot/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::snapshots {
namespace {

/// How a question without an answer is refused.
struct Refusal {
  std::string name;
  std::string writer;
  std::shared_ptr<UnrecordedPaths> unrecorded;

  /// `part` is words for what is missing of the path.
  [[noreturn]] void raise(const std::string& part, const std::string& path) const {
    const std::string message =
        name + ": does not hold " + part + path + "; take it again with the options that are needed";
    if (unrecorded == nullptr) {
      throw Unanswerable(message);
    }
    unrecorded->add(path);
    throw Unrecorded(message + ", and with a later release than " + writer);
  }
};

class ReplayedFile final : public fs::SnapshotFile {
 public:
  ReplayedFile(std::shared_ptr<const Snapshot> snapshot, const RecordedFile& record, Refusal refusal,
               std::string path)
      : snapshot_(std::move(snapshot)),
        record_(record),
        held_(archive::partial_file(record.size, record.ranges, record.packed)),
        refusal_(std::move(refusal)),
        path_(std::move(path)) {}

  std::uint64_t size() const override { return record_.size; }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    if (const auto error = record_.refused.find({offset, buffer.size()}); error != record_.refused.end()) {
      return error->second;
    }
    const auto count = held_->read(offset, buffer);
    if (!count && !record_.has_tables) {
      refusal_.raise("all that is needed of ", path_);
    }
    return count;
  }

  std::optional<std::string> summary(const fs::Summariser& summariser) const override {
    const auto found = record_.summaries.find(summariser.kind);
    if (found == record_.summaries.end() && snapshot_->format != 1) {
      refusal_.raise("all that is needed of ", path_);
    }
    return found != record_.summaries.end() ? found->second : std::nullopt;
  }

  IoResult<std::string> excerpt(const fs::Excerpt& wanted) const override {
    const auto found = record_.summaries.find(wanted.kind);
    if (found != record_.summaries.end() && found->second) {
      return *found->second;
    }
    if (snapshot_->format < 3) {
      return wanted.take(*this);
    }
    if (found == record_.summaries.end()) {
      refusal_.raise("all that is needed of ", path_);
    }
    return std::errc::no_message_available;
  }

 private:
  std::shared_ptr<const Snapshot> snapshot_;
  const RecordedFile& record_;
  std::shared_ptr<const File> held_;
  Refusal refusal_;
  std::string path_;
};

class Replay final : public FileSystem {
 public:
  Replay(std::shared_ptr<const Snapshot> snapshot, Refusal refusal)
      : snapshot_(std::move(snapshot)), refusal_(std::move(refusal)) {}

  IoResult<FileStatus> status(const std::string& path) const override {
    if (!snapshot_->statuses.contains(path) && is_known_absent(path)) {
      return std::errc::no_such_file_or_directory;
    }
    return recorded(snapshot_->statuses, path);
  }

  IoResult<std::string> read_link(const std::string& path) const override {
    return recorded(snapshot_->links, path);
  }

  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    if (!snapshot_->listings.contains(path) && is_known_absent(path)) {
      return std::errc::no_such_file_or_directory;
    }
    return recorded(snapshot_->listings, path);
  }

  // Contents go by identity, since threads decide through which of its hard links a file is opened.
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    if (const auto error = snapshot_->unopenable.find(path); error != snapshot_->unopenable.end()) {
      return error->second;
    }
    const auto found = status(path);
    if (!found) {
      return found.error();
    }
    const auto file = snapshot_->files.find(found->id);
    if (file == snapshot_->files.end()) {
      refusal_.raise("the contents of ", path);
    }
    return {std::make_shared<ReplayedFile>(snapshot_, file->second, refusal_, path)};
  }

 private:
  template <typename Answer>
  Answer recorded(const std::map<std::string, Answer>& answers, const std::string& path) const {
    const auto found = answers.find(path);
    if (found == answers.end()) {
      refusal_.raise("", path);
    }
    return found->second;
  }

  bool is_known_absent(std::string_view path) const {
    for (; path.size() > 1; path = fs::parent_of(path)) {
      const auto listing = snapshot_->listings.find(std::string(fs::parent_of(path)));
      if (listing != snapshot_->listings.end() && listing->second) {
        return std::ranges::find(*listing->second, fs::name_of(path), &DirectoryEntry::name) ==
               listing->second->end();
      }
    }
    return false;
  }

  std::shared_ptr<const Snapshot> snapshot_;
  Refusal refusal_;
};

}  // namespace

void UnrecordedPaths::add(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!first_ || path < *first_) {
    first_ = path;
  }
}

std::optional<std::string> UnrecordedPaths::first() const {
  const std::scoped_lock lock(mutex_);
  return first_;
}

std::shared_ptr<const FileSystem> replay(std::shared_ptr<const Snapshot> snapshot, std::string name,
                                         std::shared_ptr<UnrecordedPaths> unrecorded) {
  Refusal refusal{std::move(name), snapshot->writer, std::move(unrecorded)};
  return std::make_shared<Replay>(std::move(snapshot), std::move(refusal));
}

}  // namespace elfcheck::snapshots
