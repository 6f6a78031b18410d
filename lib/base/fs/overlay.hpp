// A what-if view: one filesystem laid over another, with some paths taken away.
#pragma once

#include <memory>

#include "elfcheck/filesystem.hpp"
#include "support/text.hpp"

namespace elfcheck::fs {

/// Entries of `upper` (which may be null) hide those of `lower`, and folders in both are merged. `removed`
/// paths vanish from `lower` with all beneath them. Both take resolved paths: a folder in `upper` where
/// `lower` has a link would replace the link.
std::shared_ptr<const FileSystem> overlay(std::shared_ptr<const FileSystem> lower,
                                          std::shared_ptr<const FileSystem> upper, StringSet removed = {});

/// `upper` as the folder at the resolved path `place`, instead of what `lower` has there.
std::shared_ptr<const FileSystem> mount(std::shared_ptr<const FileSystem> lower,
                                        std::shared_ptr<const FileSystem> upper, std::string place);

/// As after `chmod a+rX` of the resolved path.
std::shared_ptr<const FileSystem> with_rights(std::shared_ptr<const FileSystem> files, std::string path);

}  // namespace elfcheck::fs
