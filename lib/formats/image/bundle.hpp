// The files of an image archive or OCI layout, before anything is known of what they mean.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "archive/layer.hpp"
#include "fs/view.hpp"
#include "image/manifest.hpp"
#include "image/merged_tree.hpp"

namespace elfcheck::image {

class Bundle {
 public:
  /// A folder.
  explicit Bundle(std::shared_ptr<const FileSystem> files);
  explicit Bundle(archive::Entries zip, const archive::Limits& limits);
  /// An uncompressed tar archive, of which only the headers are read here.
  Bundle(const std::shared_ptr<const File>& tar, archive::Reading& reading);
  /// A tar archive in one pass. The manifest may come last, so whatever could be a layer is read as it goes
  /// by, and its faults count only if the image turns out to use it.
  Bundle(archive::Stream& archive, archive::Reading& reading);

  /// The archive itself, if it is no image but a root filesystem or other files.
  std::shared_ptr<const MergedTree> as_plain_files() const;

  std::optional<std::string> document(const std::string& path, const archive::Limits& limits) const;
  /// Throws Failure if it is missing.
  std::uint64_t stored_size(const LayerReference& layer) const;
  /// Checks the digest. Safe for several threads.
  std::shared_ptr<const archive::Entries> entries_of(const LayerReference& layer,
                                                     archive::Reading& reading) const;

 private:
  struct StreamedLayer {
    archive::Layer layer;
    std::string failure;
  };

  void adopt(archive::Entries members, const archive::EntryReader& reader, const archive::Limits& limits);
  archive::Captured read_member(const archive::EntryHeader& header, archive::Stream& contents,
                                archive::Capturer& capturer, archive::Reading& reading);
  std::shared_ptr<const File> open(const std::string& path) const;

  std::shared_ptr<const MergedTree> tree_;
  std::shared_ptr<const fs::View> view_;
  std::map<std::shared_ptr<const File>, StreamedLayer> streamed_;
};

/// As `docker export` writes one.
bool holds_a_system(const fs::View& view);

}  // namespace elfcheck::image
