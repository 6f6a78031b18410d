#include "archive/packages.hpp"

#include <algorithm>

#include "archive/decompress.hpp"
#include "fs/path.hpp"
#include "fs/view.hpp"
#include "support/bytes.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

using Format = EntryReader::Format;

Entries read_payload(Stream& packed, Format format, Reading& reading, const StringSet& whole_paths) {
  Cursor cursor(packed);
  const auto unpacked = decompressed(cursor, reading.limits());
  EntryReader reader(*unpacked, reading, format);
  Entries entries = capture_all(reader, reading, whole_paths);
  drain(*unpacked);
  return entries;
}

/// The payload follows a lead, a signature that is padded to eight bytes, and a header.
Entries read_rpm(const std::shared_ptr<const File>& file, Reading& reading, const StringSet& whole_paths) {
  const auto stream = file_stream(file);
  Cursor cursor(*stream);
  cursor.skip(96);
  for (const std::uint64_t alignment : {8, 1}) {
    const std::string_view header = cursor.peek(16);
    if (!header.starts_with("\x8e\xad\xe8")) {
      throw Failure("a damaged rpm header");
    }
    const std::uint64_t size = 16 + std::uint64_t{16} * big_endian_32(header, 8) + big_endian_32(header, 12);
    cursor.skip((size + alignment - 1) / alignment * alignment);
  }
  return read_payload(cursor, Format::cpio, reading, whole_paths);
}

Entries read_members(const File& file, Format format, const std::vector<std::string>& globs, Reading& reading,
                     const StringSet& whole_paths) {
  EntryReader reader(file, format, reading);
  Entries entries;
  std::size_t found = 0;
  while (const auto member = reader.next()) {
    if (any_glob_matches(globs, member->path)) {
      std::ranges::move(read_payload(reader.contents(), Format::tar, reading, whole_paths),
                        std::back_inserter(entries));
      ++found;
    }
  }
  return found == globs.size() ? entries : throw Failure("a package without its " + globs[0].substr(1));
}

void share_hard_links(Entries& entries) {
  StringMap<const Entry*> contents;
  const auto first_name = [](const Entry& entry) {
    return entry.link_target.empty() ? entry.path : fs::normalise("/" + entry.link_target);
  };
  for (const Entry& entry : entries) {
    if (entry.kind == EntryKind::file) {
      contents[first_name(entry)] = &entry;
    }
  }
  for (Entry& entry : entries) {
    const auto found = entry.kind == EntryKind::symlink ? contents.end() : contents.find(first_name(entry));
    if (found != contents.end() && found->second != &entry) {
      entry.kind = EntryKind::file;
      entry.contents = found->second->contents;
    }
  }
}

}  // namespace

Entries read_package(const std::shared_ptr<const File>& file, PackageFormat format, Reading& reading) {
  const auto start = fs::read_range(*file, 0, 4);
  Entries entries = with_second_pass([&](const StringSet& whole_paths) {
    return format == PackageFormat::rpm ? read_rpm(file, reading, whole_paths)
           : format == PackageFormat::deb
               ? read_members(*file, Format::ar, {"/data.tar*"}, reading, whole_paths)
           : start && is_zip(*start)
               ? read_members(*file, Format::zip, {"/pkg-*.tar.zst", "/info-*.tar.zst"}, reading, whole_paths)
               : read_payload(*file_stream(file), Format::tar, reading, whole_paths);
  });
  share_hard_links(entries);
  return entries;
}

}  // namespace elfcheck::archive
