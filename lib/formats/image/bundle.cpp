#include "image/bundle.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "archive/decompress.hpp"
#include "archive/digest.hpp"
#include "archive/partial_file.hpp"
#include "archive/squashfs.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::image {
namespace {

/// Where Docker, containerd, Podman, skopeo, kaniko and Bazel put layers and documents.
bool may_be_image_member(std::string_view path) {
  return path.starts_with("/blobs/") || fs::parent_of(path) == "/" ||
         (fs::name_of(path) == "layer.tar" && fs::parent_of(fs::parent_of(path)) == "/");
}

bool may_be_layer(std::string_view start) {
  return archive::compression_of(start) != archive::Compression::none || archive::is_tar(start) ||
         (!start.empty() &&
          start.substr(0, archive::kSniffSize).find_first_not_of('\0') == std::string_view::npos);
}

}  // namespace

Bundle::Bundle(std::shared_ptr<const FileSystem> files)
    : view_(std::make_shared<fs::View>(std::move(files))) {}

Bundle::Bundle(archive::Entries zip, const archive::Limits& limits) {
  auto tree = std::make_shared<MergedTree>(limits);
  tree->apply(std::make_shared<const archive::Entries>(std::move(zip)));
  tree_ = std::move(tree);
  view_ = std::make_shared<fs::View>(tree_);
}

Bundle::Bundle(const std::shared_ptr<const File>& tar, archive::Reading& reading) {
  archive::EntryReader reader(*tar, archive::EntryReader::Format::tar, reading);
  adopt(archive::index_tar(tar, reader, reading), reader, reading.limits());
}

Bundle::Bundle(archive::Stream& archive, archive::Reading& reading) {
  const auto counted =
      archive::observed(archive, [&](std::string_view chunk) { reading.advance(chunk.size()); });
  archive::Cursor packed(*counted);
  const auto unpacked = archive::decompressed(packed, reading.limits());
  archive::Cursor tar(*unpacked);
  if (const std::string_view start = tar.peek(archive::kSniffSize); !archive::is_tar(start)) {
    throw Failure(start.empty() ? "it is empty"
                  : archive::is_squashfs(start) || archive::is_zip(start)
                      ? "a squashfs, SIF or zip file is read in place, so give it as a file and uncompressed"
                      : "not an image archive or a tar archive");
  }
  archive::EntryReader reader(tar, reading);
  archive::Capturer capturer(reading);
  archive::Entries members;
  while (auto header = reader.next()) {
    archive::Captured contents;
    if (header->kind == archive::EntryKind::file) {
      contents = read_member(*header, reader.contents(), capturer, reading);
    }
    members.push_back(archive::entry_of(*std::move(header), std::move(contents)));
  }
  archive::drain(tar);
  adopt(std::move(members), reader, reading.limits());
}

void Bundle::adopt(archive::Entries members, const archive::EntryReader& reader,
                   const archive::Limits& limits) {
  if (!reader.saw_end_marker()) {
    throw Failure("the tar archive is cut short" +
                  (members.empty() ? "" : " after " + members.back().path.substr(1)));
  }
  const Bundle plain(std::move(members), limits);
  tree_ = plain.tree_;
  view_ = plain.view_;
}

archive::Captured Bundle::read_member(const archive::EntryHeader& header, archive::Stream& contents,
                                      archive::Capturer& capturer, archive::Reading& reading) {
  if (!may_be_image_member(header.path)) {
    return capturer.capture(header.path, header.size, contents);
  }
  archive::Cursor cursor(contents);
  const std::string_view start = cursor.peek(archive::kSniffSize);
  if (!may_be_layer(start)) {
    return header.size <= reading.limits().json_size
               ? archive::Captured{reading.spool().keep(cursor, header.size)}
               : capturer.capture(header.path, header.size, cursor);
  }
  const std::string_view kept = start.substr(0, archive::kSniffSize);
  const auto file =
      archive::partial_file(header.size, {{0, kept.size()}}, reading.spool().keep(std::string(kept)));
  const std::optional<std::string> digest =
      archive::digest_of_blob_path(std::string_view(header.path).substr(1));
  try {
    streamed_[file].layer = archive::read_layer(cursor, header.size, {!digest, digest.value_or("")}, reading);
  } catch (const Failure& failure) {
    // If the fault is the outer archive's, its reader throws it again.
    streamed_[file].failure = failure.what();
  }
  return {file, archive::Captured::Extent::enough};
}

bool holds_a_system(const fs::View& view) {
  // A prefix may bring etc, lib and a loader of its own.
  const bool is_prefix = view.exists("/conda-meta") || view.exists("/pyvenv.cfg");
  return view.exists("/usr") || (!is_prefix && (view.exists("/etc") || !view.glob("/", "lib*/ld-*").empty()));
}

std::shared_ptr<const MergedTree> Bundle::as_plain_files() const {
  if ((!tree_ || !holds_a_system(*view_)) &&
      (view_->exists("/manifest.json") || view_->exists("/index.json"))) {
    return nullptr;
  }
  if (!tree_ || (!holds_a_system(*view_) && (view_->exists("/blobs") || view_->exists("/oci-layout")))) {
    throw Failure("not an image, as it has neither manifest.json nor index.json");
  }
  return tree_;
}

std::optional<std::string> Bundle::document(const std::string& path, const archive::Limits& limits) const {
  auto text = view_->read(path, limits.json_size);
  if (text) {
    return *std::move(text);
  }
  switch (text.error()) {
    case std::errc::no_such_file_or_directory:
      return std::nullopt;
    case std::errc::file_too_large:
      throw Failure(fmt::format("larger than the limit of {} MiB", limits.json_size / archive::kMiB));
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

std::shared_ptr<const archive::Entries> Bundle::entries_of(const LayerReference& layer,
                                                           archive::Reading& reading) const {
  const auto file = open(layer.path);
  const auto streamed = streamed_.find(file);
  if (streamed != streamed_.end() && !streamed->second.failure.empty()) {
    throw Failure(streamed->second.failure);
  }
  archive::Layer read = streamed != streamed_.end()
                            ? streamed->second.layer
                            : archive::read_layer(file, {layer.digest_of_unpacked, layer.digest}, reading);
  archive::require_digest(layer.digest, read.digest);
  return std::move(read.entries);
}

}  // namespace elfcheck::image
