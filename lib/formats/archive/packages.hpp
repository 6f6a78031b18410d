// The files of a .deb, .rpm or conda package.
#pragma once

#include "archive/layer.hpp"

namespace elfcheck::archive {

enum class PackageFormat { deb, rpm, conda };

/// Paths are from `/`, or for conda from the prefix, with its metadata under /info. Hard links have become
/// files. Throws Failure for a damaged package.
Entries read_package(const std::shared_ptr<const File>& file, PackageFormat format, Reading& reading);

}  // namespace elfcheck::archive
