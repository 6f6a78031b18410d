// An archive of plain files, a jar or an AppImage as a target.
#pragma once

#include "target/image_subject.hpp"

namespace elfcheck::target {

/// It becomes a folder in its own place. Returns the targets in it.
std::vector<std::string> mount_archive(OpenedSystem& system, const OpenedSystem& archive,
                                       const fs::View& outer, const std::string& path,
                                       const Control& control);

}  // namespace elfcheck::target
