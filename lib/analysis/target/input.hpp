// Recognises the targets that are archives, and opens them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "archive/stream.hpp"
#include "fs/view.hpp"
#include "image/image.hpp"
#include "support/control.hpp"

namespace elfcheck::target {

struct ArchiveInput {
  enum class Kind { image, snapshot };

  Kind kind = Kind::image;
  /// For errors.
  std::string name;
  /// From a reference such as "oci:DIR:TAG".
  std::string tag;
  image::ImageSource source;
  /// What `source.stream` reads from, in order of construction.
  std::unique_ptr<archive::Stream> descriptor;
  std::unique_ptr<archive::Cursor> cursor;
};

/// Nothing if `target` is of another kind. Throws Failure for a reference to a registry or a daemon, with
/// the command that makes an archive of it.
std::optional<ArchiveInput> open_archive(const fs::View& view, const std::string& target, bool on_host,
                                         const Control& control);

/// Whether open_archive would take this existing path.
bool is_archive(const fs::View& view, const std::string& path);

/// Whether a file of this host is one of the targets, or one beneath them that is of a kind that is read.
bool is_part_of_target(const fs::View& host, const fs::Node& file, const Options& options);

archive::ReadOptions read_options(const Options& options);

}  // namespace elfcheck::target
