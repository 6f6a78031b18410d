// Lets the stages that a stream passes through run at the same time.
#pragma once

#include <memory>

#include "archive/stream.hpp"

namespace elfcheck::archive {

/// Has a thread of its own read `source`, up to so many MiB ahead.
std::unique_ptr<Stream> read_ahead(Stream& source, std::size_t mebibytes);

}  // namespace elfcheck::archive
