#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "fs/view.hpp"
#include "snapshot/format.hpp"
#include "snapshot/syntax.hpp"
#include "support/failure.hpp"

namespace elfcheck::snapshots {
namespace {

using std::to_string;

class Writer {
 public:
  explicit Writer(const Snapshot& snapshot) : snapshot_(snapshot) {
    // Inode numbers say nothing to a reader, and those of an image are addresses that vary from run to run.
    for (const auto& [path, status] : snapshot.statuses) {
      if (status && numbers_.try_emplace(status->id, numbers_.size() + 1).second) {
        identities_.push_back(status->id);
      }
    }
  }

  std::string write() {
    line({"writer", snapshot_.writer});
    for (std::vector<std::string> setting : snapshot_.settings) {
      setting.insert(setting.begin(), "setting");
      line(setting);
    }
    write_paths();
    for (const FileId& id : identities_) {
      if (const auto file = snapshot_.files.find(id); file != snapshot_.files.end()) {
        write_file(numbers_.at(id), file->second);
      }
    }
    line({"end"});
    return std::move(text_);
  }

 private:
  void line(const std::vector<std::string>& fields) {
    for (const std::string& field : fields) {
      text_ += field.empty() ? "%" : "";
      for (const char c : field) {
        if (const auto byte = static_cast<unsigned char>(c); byte <= ' ' || byte == '%' || byte >= 0x7f) {
          text_ += fmt::format("%{:02x}", byte);
        } else {
          text_ += c;
        }
      }
      text_ += ' ';
    }
    text_.back() = '\n';
  }

  void error(const char* call, const std::string& path, std::errc error) {
    line({"error", call, path, to_string(static_cast<int>(error))});
  }

  static std::string name_of(FileType type) {
    return std::string(kTypeNames[static_cast<std::size_t>(type)]);
  }

  void write_paths() {
    for (const auto& [path, status] : snapshot_.statuses) {
      if (status) {
        line({"status", path, name_of(status->type), to_string(status->mode), to_string(status->size),
              to_string(numbers_.at(status->id))});
        if (status->owner != 0 || status->group != 0) {
          line({"owner", path, to_string(status->owner), to_string(status->group)});
        }
      } else {
        error("status", path, status.error());
      }
    }
    for (const auto& [path, target] : snapshot_.links) {
      if (target) {
        line({"link", path, *target});
      } else {
        error("link", path, target.error());
      }
    }
    for (const auto& [path, listing] : snapshot_.listings) {
      if (!listing) {
        error("list", path, listing.error());
        continue;
      }
      line({"list", path});
      std::vector<DirectoryEntry> entries = *listing;
      std::ranges::sort(entries, {}, &DirectoryEntry::name);
      for (const DirectoryEntry& entry : entries) {
        line({"entry", entry.name, name_of(entry.type)});
      }
    }
    for (const auto& [path, cause] : snapshot_.unopenable) {
      error("open", path, cause);
    }
  }

  void write_file(std::size_t number, const RecordedFile& file) {
    line({"file", to_string(number), to_string(file.size), file.has_tables ? "tables" : "part"});
    for (const auto& [request, cause] : file.refused) {
      line({"refused", to_string(request.first), to_string(request.second),
            to_string(static_cast<int>(cause))});
    }
    for (const auto& [kind, summary] : file.summaries) {
      if (summary) {
        line({"summary", kind, to_string(summary->size())});
        text_ += *summary + '\n';
      } else {
        line({"summary", kind});
      }
    }
    std::vector<std::string> fields{"bytes"};
    for (const archive::Range& range : file.ranges) {
      fields.insert(fields.end(), {to_string(range.offset), to_string(range.size)});
    }
    line(fields);
    text_ += *fs::read_range(*file.packed, 0, file.packed->size());
    text_ += '\n';
  }

  const Snapshot& snapshot_;
  std::map<FileId, std::size_t> numbers_;
  std::vector<FileId> identities_;
  std::string text_;
};

struct CompressorCloser {
  void operator()(ZSTD_CCtx* context) const { ZSTD_freeCCtx(context); }
};

std::string compress(const std::string& text) {
  constexpr int kLevel = 9;
  const std::unique_ptr<ZSTD_CCtx, CompressorCloser> context(ZSTD_createCCtx());
  if (!context) {
    throw std::bad_alloc();
  }
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.data(), packed.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) {
    throw Failure(std::string("cannot compress the snapshot: ") + ZSTD_getErrorName(size));
  }
  packed.resize(size);
  return packed;
}

}  // namespace

std::string encode_snapshot(const Snapshot& snapshot) {
  return fmt::format("{}{}\n", kSnapshotMagic, snapshot.format) + compress(Writer(snapshot).write());
}

}  // namespace elfcheck::snapshots
