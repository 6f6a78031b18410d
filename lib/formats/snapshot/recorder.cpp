#include "snapshot/recorder.hpp"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "fs/excerpt.hpp"
#include "fs/memory.hpp"
#include "fs/view.hpp"
#include "support/failure.hpp"

namespace elfcheck::snapshots {
namespace {

// The loaders look this far into a file to tell that it is not ELF.
constexpr std::uint64_t kProbedSize = EI_NIDENT + sizeof(Elf64_Half);

bool is_elf(const File& file) {
  const IoResult<std::string> magic = fs::read_range(file, 0, SELFMAG);
  return magic && *magic == ELFMAG;
}

/// A replay needs to know only that the file is not ELF, which any filler shows.
void replace_with_filler(RecordedFile& record) {
  std::erase_if(record.ranges, [](const archive::Range& range) { return range.end() > kProbedSize; });
  record.ranges = archive::coalesce(std::move(record.ranges));
  std::string filler;
  for (const archive::Range& range : record.ranges) {
    filler.append(range.size, '?');
  }
  record.packed = fs::memory_file(std::move(filler));
}

}  // namespace

class Recorder::OpenFile final : public fs::SnapshotFile {
 public:
  OpenFile(std::shared_ptr<const File> file, RecordedFile& record, std::mutex& mutex)
      : file_(std::move(file)), record_(record), mutex_(mutex) {}

  std::uint64_t size() const override { return file_->size(); }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    const IoResult<std::size_t> count = file_->read(offset, buffer);
    const std::lock_guard lock(mutex_);
    if (count) {
      record_.ranges.push_back({offset, *count});
    } else {
      record_.refused.try_emplace({offset, buffer.size()}, count.error());
    }
    return count;
  }

  /// What this reads is not recorded.
  std::optional<std::string> summary(const fs::Summariser& summariser) const override {
    std::optional<std::string> made = fs::summary_of(*file_, summariser);
    const std::lock_guard lock(mutex_);
    record_.summaries[summariser.kind] = made;
    return made;
  }

  /// Nor is what this reads.
  IoResult<std::string> excerpt(const fs::Excerpt& wanted) const override {
    IoResult<std::string> taken = fs::excerpt_of(*file_, wanted);
    const std::lock_guard lock(mutex_);
    record_.summaries[wanted.kind] = taken ? std::optional(*taken) : std::nullopt;
    return taken;
  }

 private:
  std::shared_ptr<const File> file_;
  RecordedFile& record_;
  std::mutex& mutex_;
};

Recorder::Recorder(std::shared_ptr<const FileSystem> original) : original_(std::move(original)) {}

// The first answer stands, so that the analysis sees what the snapshot will say even if the target changes.
template <typename Answer>
Answer Recorder::note(std::map<std::string, Answer>& answers, const std::string& path,
                      const Answer& answer) const {
  const std::lock_guard lock(mutex_);
  return answers.try_emplace(path, answer).first->second;
}

IoResult<FileStatus> Recorder::status(const std::string& path) const {
  return note(snapshot_.statuses, path, original_->status(path));
}

IoResult<std::string> Recorder::read_link(const std::string& path) const {
  return note(snapshot_.links, path, original_->read_link(path));
}

IoResult<std::vector<DirectoryEntry>> Recorder::list(const std::string& path) const {
  return note(snapshot_.listings, path, original_->list(path));
}

IoResult<std::shared_ptr<const File>> Recorder::open(const std::string& path) const {
  const auto found = status(path);
  if (!found) {
    return found.error();
  }
  const auto file = original_->open(path);
  const std::lock_guard lock(mutex_);
  if (!file) {
    snapshot_.unopenable.try_emplace(path, file.error());
    return file.error();
  }
  RecordedFile& record = snapshot_.files[found->id];
  record.size = (*file)->size();
  // The least of a file's names, so that it does not depend on which thread came first.
  std::string& name = paths_.try_emplace(found->id, path).first->second;
  name = std::min(name, path);
  return {std::make_shared<OpenFile>(*file, record, mutex_)};
}

std::vector<Recorder::TakenExcerpt> Recorder::excerpts() const {
  const std::lock_guard lock(mutex_);
  std::vector<TakenExcerpt> taken;
  for (const auto& [id, record] : snapshot_.files) {
    for (const auto& [kind, text] : record.summaries) {
      if (text) {
        taken.push_back({paths_.at(id), id, kind, *text});
      }
    }
  }
  std::ranges::stable_sort(taken, {}, &TakenExcerpt::path);
  return taken;
}

Snapshot Recorder::finish() const {
  const std::lock_guard lock(mutex_);
  Snapshot snapshot = snapshot_;
  for (auto& [id, record] : snapshot.files) {
    const std::string& path = paths_.at(id);
    const auto file = original_->open(path);
    const bool is_unchanged = file && (*file)->size() == record.size;
    if (is_unchanged && (record.ranges.empty() || !is_elf(**file))) {
      replace_with_filler(record);
      continue;
    }
    record.ranges = archive::coalesce(std::move(record.ranges));
    std::optional<std::string> packed = is_unchanged ? archive::pack(**file, record.ranges) : std::nullopt;
    if (!packed) {
      throw Failure(path + ": changed while the snapshot was taken");
    }
    record.packed = fs::memory_file(*std::move(packed));
  }
  return snapshot;
}

}  // namespace elfcheck::snapshots
