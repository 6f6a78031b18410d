#include "archive/layer.hpp"

#include <utility>

#include "archive/decompress.hpp"
#include "archive/digest.hpp"
#include "archive/partial_file.hpp"
#include "archive/read_ahead.hpp"
#include "fs/view.hpp"

namespace elfcheck::archive {
namespace {

// Below this, threads cost more than they save.
constexpr std::uint64_t kReadAheadSize = 4 * kMiB;
constexpr std::size_t kStoredMiBAhead = 4;
// Decompression goes on while a library's code is searched, which takes about as long as making this much.
constexpr std::size_t kUnpackedMiBAhead = 16;

}  // namespace

Entry entry_of(EntryHeader header, Captured contents) {
  return {std::move(header.path), header.kind,  header.mode, std::move(header.link_target),
          std::move(contents),    header.owner, header.group};
}

Entries capture_all(EntryReader& reader, Reading& reading, const StringSet& whole_paths) {
  Capturer capturer(reading);
  Entries entries;
  while (auto header = reader.next()) {
    Captured contents;
    if (header->kind == EntryKind::file) {
      Cursor cursor(reader.contents());
      contents = whole_paths.contains(header->path) ? Captured{reading.spool().keep(cursor, header->size)}
                                                    : capturer.capture(header->path, header->size, cursor);
      // A zip archive's checksum is compared at the end.
      drain(cursor);
    }
    entries.push_back(entry_of(*std::move(header), std::move(contents)));
  }
  return entries;
}

Entries with_second_pass(const std::function<Entries(const StringSet&)>& read) {
  Entries entries = read({});
  StringSet missed;
  for (const Entry& entry : entries) {
    if (entry.contents.extent == Captured::Extent::too_little) {
      missed.insert(entry.path);
    }
  }
  return missed.empty() ? entries : read(missed);
}

Entries read_zip(const File& zip, Reading& reading) {
  return with_second_pass([&](const StringSet& whole_paths) {
    EntryReader reader(zip, EntryReader::Format::zip, reading);
    Entries entries = capture_all(reader, reading, whole_paths);
    reading.advance(zip.size());
    return entries;
  });
}

Entries index_tar(const std::shared_ptr<const File>& tar, EntryReader& reader, Reading& reading) {
  Capturer capturer(reading);
  Entries entries;
  while (auto header = reader.next()) {
    Captured contents;
    if (header->offset) {
      contents.file = slice(tar, {*header->offset, header->size});
    } else if (header->kind == EntryKind::file) {
      contents = capturer.capture(header->path, header->size, reader.contents());
    }
    entries.push_back(entry_of(*std::move(header), std::move(contents)));
  }
  return entries;
}

Layer read_layer(Stream& blob, std::uint64_t size, const DigestKind& kind, Reading& reading) {
  Hasher hasher(kind.like);
  Cursor stored(blob);
  const bool hash_unpacked = kind.of_unpacked && compression_of(stored.peek(kSniffSize)) != Compression::none;
  const auto hashed = [&](Stream& stream, bool wanted) {
    return observed(stream, [&hasher, wanted](std::string_view chunk) {
      if (wanted) {
        hasher.add(chunk);
      }
    });
  };

  // Decompression is the slowest stage and cannot be split, so reading and hashing before it, and all that
  // comes after it, each have a thread of their own.
  const auto ahead = [&](Stream& stream, std::size_t mebibytes) {
    return size >= kReadAheadSize && reading.control().jobs() > 1 ? read_ahead(stream, mebibytes)
                                                                  : std::make_unique<Cursor>(stream);
  };
  const auto packed = hashed(stored, !hash_unpacked);
  const auto packed_ahead = ahead(*packed, kStoredMiBAhead);
  Cursor cursor(*packed_ahead);
  const auto unpacked = decompressed(cursor, reading.limits());
  const auto unpacked_ahead = ahead(*unpacked, kUnpackedMiBAhead);
  const auto tar = hashed(*unpacked_ahead, hash_unpacked);

  EntryReader reader(*tar, reading);
  auto entries = std::make_shared<const Entries>(capture_all(reader, reading));
  // The checksums lie behind the archive's end marker.
  drain(*tar);
  return {std::move(entries), hasher.finish()};
}

Layer read_layer(const std::shared_ptr<const File>& blob, const DigestKind& kind, Reading& reading) {
  const auto stored = file_stream(blob);
  const auto counted = observed(*stored, [&](std::string_view chunk) { reading.advance(chunk.size()); });
  Cursor cursor(*counted);
  if (compression_of(cursor.peek(kSniffSize)) != Compression::none) {
    return read_layer(cursor, blob->size(), kind, reading);
  }
  EntryReader reader(*blob, EntryReader::Format::tar, reading);
  auto entries = std::make_shared<const Entries>(index_tar(blob, reader, reading));
  Hasher hasher(kind.like);
  drain(*observed(cursor, [&](std::string_view chunk) { hasher.add(chunk); }));
  return {std::move(entries), hasher.finish()};
}

}  // namespace elfcheck::archive
