// A container image as a filesystem, without unpacking it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "archive/reading.hpp"
#include "image/choose_image.hpp"
#include "image/manifest.hpp"
#include "image/merged_tree.hpp"

namespace elfcheck::image {

/// One of the three is set.
struct ImageSource {
  /// An OCI layout, or a `docker save` archive that was unpacked.
  std::shared_ptr<const FileSystem> folder;
  std::shared_ptr<const File> file;
  archive::Stream* stream = nullptr;
};

struct Image {
  std::shared_ptr<const MergedTree> files;
  /// Absent for an archive of a root filesystem or of other files.
  std::optional<Manifest> manifest;
  std::vector<std::string> assumptions;
};

/// Gives the real paths of the files that have to be read whole, and were not.
using FindLacking = std::function<std::vector<std::string>(const Image& image)>;

/// Reads and verifies every layer before it returns, so that there is no verdict on half an image. Throws
/// Failure, naming the layer or document.
Image read_image(const ImageSource& source, const Selection& selection, const archive::ReadOptions& options,
                 const Control& control, const FindLacking& find_lacking = {});

}  // namespace elfcheck::image
