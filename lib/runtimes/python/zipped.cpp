#include "python/zipped.hpp"

#include "archive/entry_reader.hpp"
#include "fs/excerpt.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {

std::unique_ptr<const fs::MemoryFileSystem> read_zipped_modules(const File& zip) {
  constexpr std::size_t kMaxZippedSource = std::size_t{64} << 20;
  if (dynamic_cast<const fs::SnapshotFile*>(&zip) != nullptr) {
    return nullptr;
  }
  auto files = std::make_unique<fs::MemoryFileSystem>();
  std::size_t total = 0;
  try {
    const Control control;
    archive::Reading reading({}, control);
    archive::EntryReader reader(zip, archive::EntryReader::Format::zip, reading);
    while (const std::optional<archive::EntryHeader> entry = reader.next()) {
      if (entry->kind != archive::EntryKind::file ||
          (!entry->path.ends_with(".py") && !entry->path.ends_with(".pyc"))) {
        continue;
      }
      std::string text;
      while (entry->path.ends_with(".py")) {
        const std::string_view chunk = reader.contents().next();
        total += chunk.size();
        if (total > kMaxZippedSource) {
          return nullptr;
        }
        if (chunk.empty()) {
          break;
        }
        text += chunk;
      }
      files->add_file(entry->path, std::move(text));
    }
  } catch (const Failure&) {
    return nullptr;
  }
  return files;
}

}  // namespace elfcheck::python
