// Picks one of an archive's images by tag and platform.
#pragma once

#include <string>
#include <vector>

#include "image/manifest.hpp"

namespace elfcheck::image {

struct Selection {
  /// In full, or without the default registry, or the part after the colon alone.
  std::string tag;
  /// "OS/ARCH[/VARIANT]", or the architecture alone.
  std::string platform;
};

/// Without a platform it prefers this machine's, and adds that to `assumptions` if there were others. Throws
/// Failure, listing the choices, if none fits or several do.
Manifest choose_image(std::vector<Manifest> images, const Selection& selection,
                      std::vector<std::string>& assumptions);

}  // namespace elfcheck::image
