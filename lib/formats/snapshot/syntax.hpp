// The words that the writer and the reader of snapshots must agree on.
#pragma once

#include <array>
#include <string_view>

namespace elfcheck::snapshots {

inline constexpr std::string_view kSnapshotMagic = "elfcheck-snapshot ";

/// In the order of FileType.
inline constexpr std::array<std::string_view, 4> kTypeNames = {"file", "folder", "link", "other"};

}  // namespace elfcheck::snapshots
