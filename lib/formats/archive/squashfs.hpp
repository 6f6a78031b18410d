// A squashfs, alone, as the system partition of a SIF file or in an AppImage, read in place.
#pragma once

#include <memory>
#include <string>

#include "archive/limits.hpp"
#include "elfcheck/filesystem.hpp"

namespace elfcheck::archive {

/// Whether it starts as any of the three does.
bool is_squashfs(std::string_view start);
bool is_app_image(std::string_view start);

/// Throws Failure if it is cut short or of a kind that is not read. Damage that shows only later throws
/// Unanswerable, beginning with `name`.
std::shared_ptr<const FileSystem> open_squashfs(std::shared_ptr<const File> file, std::string name,
                                                const Limits& limits, std::vector<std::string>& assumptions);

}  // namespace elfcheck::archive
