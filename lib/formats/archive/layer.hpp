// A tar archive reduced to its entries and to what is kept of its files.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "archive/capture.hpp"
#include "archive/entry_reader.hpp"
#include "archive/reading.hpp"

namespace elfcheck::archive {

struct Entry {
  /// Absolute and normalised.
  std::string path;
  EntryKind kind = EntryKind::file;
  std::uint32_t mode = 0755;
  std::string link_target;
  Captured contents;
  std::uint32_t owner = 0;
  std::uint32_t group = 0;
};

using Entries = std::vector<Entry>;

Entry entry_of(EntryHeader header, Captured contents);

struct Layer {
  std::shared_ptr<const Entries> entries;
  std::string digest;
};

/// What a layer's digest is taken of: OCI names the stored blob, and Docker's older layout the tar archive.
struct DigestKind {
  bool of_unpacked = false;
  /// A digest of the same algorithm; empty for SHA-256.
  std::string like;
};

/// Unpacks `blob`, which has about `size` bytes, in one pass to its end.
Layer read_layer(Stream& blob, std::uint64_t size, const DigestKind& kind, Reading& reading);

/// Reports progress too. The files of an uncompressed layer are left where they are and read on demand.
Layer read_layer(const std::shared_ptr<const File>& blob, const DigestKind& kind, Reading& reading);

/// The entries of an uncompressed archive, as slices of it. Only its headers are read.
Entries index_tar(const std::shared_ptr<const File>& tar, EntryReader& reader, Reading& reading);

/// Every entry, in one pass. A file at one of `whole_paths` is kept whole.
Entries capture_all(EntryReader& reader, Reading& reading, const StringSet& whole_paths = {});

/// Runs `read` again, with the files to keep whole, if the first pass kept too little of any.
Entries with_second_pass(const std::function<Entries(const StringSet&)>& read);

Entries read_zip(const File& zip, Reading& reading);

}  // namespace elfcheck::archive
