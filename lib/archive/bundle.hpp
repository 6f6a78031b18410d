// The files of an image archive or OCI layout, before anything is known of what they mean.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "archive/layer.hpp"
#include "archive/manifest.hpp"
#include "archive/merged_tree.hpp"
#include "fs/view.hpp"

namespace elfcheck::archive {

class Bundle {
 public:
  /// A folder.
  explicit Bundle(std::shared_ptr<const FileSystem> files);
  /// An uncompressed tar archive, of which only the headers are read here.
  Bundle(const std::shared_ptr<const File>& tar, Reading& reading);
  /// A tar archive in one pass. The manifest may come last, so whatever could be a layer is read as it goes
  /// by, and its faults count only if the image turns out to use it.
  Bundle(Stream& archive, Reading& reading);

  /// The archive itself, if it is a root filesystem as `docker export` writes one and not an image.
  std::shared_ptr<const MergedTree> as_root_filesystem() const;

  std::optional<std::string> document(const std::string& path, const Limits& limits) const;
  /// Throws Failure if it is missing.
  std::uint64_t stored_size(const LayerReference& layer) const;
  /// Checks the digest. Safe for several threads.
  std::shared_ptr<const Entries> entries_of(const LayerReference& layer, Reading& reading) const;

 private:
  struct StreamedLayer {
    Layer layer;
    std::string failure;
  };

  void adopt(Entries members, const EntryReader& reader, const Limits& limits);
  Captured read_member(const EntryHeader& header, Stream& contents, Capturer& capturer, Reading& reading);
  std::shared_ptr<const File> open(const std::string& path) const;

  std::shared_ptr<const MergedTree> tree_;
  std::shared_ptr<const fs::View> view_;
  std::map<std::shared_ptr<const File>, StreamedLayer> streamed_;
};

}  // namespace elfcheck::archive
