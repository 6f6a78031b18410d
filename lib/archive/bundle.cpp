#include "archive/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "archive/decompress.hpp"
#include "archive/digest.hpp"
#include "archive/partial_file.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

/// Where Docker, containerd, Podman, skopeo, kaniko and Bazel put layers and documents.
bool may_be_image_member(std::string_view path) {
  return path.starts_with("/blobs/") || fs::parent_of(path) == "/" ||
         (fs::name_of(path) == "layer.tar" && fs::parent_of(fs::parent_of(path)) == "/");
}

bool may_be_layer(std::string_view start) {
  return compression_of(start) != Compression::none || is_tar(start) ||
         (!start.empty() && start.substr(0, kSniffSize).find_first_not_of('\0') == std::string_view::npos);
}

}  // namespace

Bundle::Bundle(std::shared_ptr<const FileSystem> files)
    : view_(std::make_shared<fs::View>(std::move(files))) {}

Bundle::Bundle(const std::shared_ptr<const File>& tar, Reading& reading) {
  EntryReader reader(*tar, EntryReader::Format::tar, reading);
  adopt(index_tar(tar, reader, reading), reader, reading.limits());
}

Bundle::Bundle(Stream& archive, Reading& reading) {
  const auto counted = observed(archive, [&](std::string_view chunk) { reading.advance(chunk.size()); });
  Cursor packed(*counted);
  const auto unpacked = decompressed(packed, reading.limits());
  Cursor tar(*unpacked);
  if (const std::string_view start = tar.peek(kSniffSize); !is_tar(start)) {
    throw Failure(start.empty() ? "it is empty"
                                : "not an image archive or a tar archive of a root filesystem");
  }
  EntryReader reader(tar, reading);
  Capturer capturer(reading);
  Entries members;
  while (auto header = reader.next()) {
    Captured contents;
    if (header->kind == EntryKind::file) {
      contents = read_member(*header, reader.contents(), capturer, reading);
    }
    members.push_back(entry_of(*std::move(header), std::move(contents)));
  }
  drain(tar);
  adopt(std::move(members), reader, reading.limits());
}

void Bundle::adopt(Entries members, const EntryReader& reader, const Limits& limits) {
  if (!reader.saw_end_marker()) {
    throw Failure("the tar archive is cut short" +
                  (members.empty() ? "" : " after " + members.back().path.substr(1)));
  }
  auto tree = std::make_shared<MergedTree>(limits);
  tree->apply(std::make_shared<const Entries>(std::move(members)));
  tree_ = std::move(tree);
  view_ = std::make_shared<fs::View>(tree_);
}

Captured Bundle::read_member(const EntryHeader& header, Stream& contents, Capturer& capturer,
                             Reading& reading) {
  if (!may_be_image_member(header.path)) {
    return capturer.capture(header.path, header.size, contents);
  }
  Cursor cursor(contents);
  const std::string_view start = cursor.peek(kSniffSize);
  if (!may_be_layer(start)) {
    return header.size <= reading.limits().json_size ? Captured{reading.spool().keep(cursor, header.size)}
                                                     : capturer.capture(header.path, header.size, cursor);
  }
  const std::string_view kept = start.substr(0, kSniffSize);
  const auto file = partial_file(header.size, {{0, kept.size()}}, reading.spool().keep(std::string(kept)));
  const std::optional<std::string> digest = digest_of_blob_path(std::string_view(header.path).substr(1));
  try {
    streamed_[file].layer = read_layer(cursor, header.size, {!digest, digest.value_or("")}, reading);
  } catch (const Failure& failure) {
    // If the fault is the outer archive's, its reader throws it again.
    streamed_[file].failure = failure.what();
  }
  return {file, Captured::Extent::enough};
}

std::shared_ptr<const MergedTree> Bundle::as_root_filesystem() const {
  const auto holds = [&](std::initializer_list<const char*> paths) {
    return std::ranges::any_of(paths, [&](const char* path) { return view_->exists(path); });
  };
  if (tree_ && (holds({"/etc", "/usr"}) || !view_->glob("/", "lib*/ld-*").empty())) {
    return tree_;
  }
  if (holds({"/manifest.json", "/index.json"})) {
    return nullptr;
  }
  // Taken as a root, an archive of one application would lack its C library and give false errors.
  throw Failure(
      "not an image, as it has neither manifest.json nor index.json, and not a root filesystem; for other "
      "files, unpack them and check the folder");
}

std::optional<std::string> Bundle::document(const std::string& path, const Limits& limits) const {
  auto text = view_->read(path, limits.json_size);
  if (text) {
    return *std::move(text);
  }
  switch (text.error()) {
    case std::errc::no_such_file_or_directory:
      return std::nullopt;
    case std::errc::file_too_large:
      throw Failure(fmt::format("larger than the limit of {} MiB", limits.json_size / kMiB));
    case std::errc::no_message_available:
      throw Failure("not JSON");
    default:
      throw Failure(describe(text.error()));
  }
}

std::shared_ptr<const File> Bundle::open(const std::string& path) const {
  const auto file = view_->open(path);
  if (!file) {
    throw Failure(file.error() == std::errc::no_such_file_or_directory ? "missing from the archive"
                                                                       : describe(file.error()));
  }
  return *file;
}

std::uint64_t Bundle::stored_size(const LayerReference& layer) const { return open(layer.path)->size(); }

std::shared_ptr<const Entries> Bundle::entries_of(const LayerReference& layer, Reading& reading) const {
  const auto file = open(layer.path);
  const auto streamed = streamed_.find(file);
  if (streamed != streamed_.end() && !streamed->second.failure.empty()) {
    throw Failure(streamed->second.failure);
  }
  Layer read = streamed != streamed_.end()
                   ? streamed->second.layer
                   : read_layer(file, {layer.digest_of_unpacked, layer.digest}, reading);
  require_digest(layer.digest, read.digest);
  return std::move(read.entries);
}

}  // namespace elfcheck::archive
