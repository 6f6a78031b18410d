// Recognises compression by its first bytes, as container runtimes do, and undoes it.
#pragma once

#include <memory>
#include <string_view>

#include "archive/limits.hpp"
#include "archive/stream.hpp"

namespace elfcheck::archive {

enum class Compression { none, gzip, zstd, xz, bzip2 };

/// Enough of a file's start to tell its compression, and whether it is a tar archive.
inline constexpr std::size_t kSniffSize = 512;

Compression compression_of(std::string_view start);

/// Passes uncompressed data through.
std::unique_ptr<Stream> decompressed(Cursor& source, const Limits& limits);

/// Throws Failure if `packed` bytes may not unpack to so many.
void check_expansion(std::uint64_t packed, std::uint64_t unpacked, const Limits& limits);

}  // namespace elfcheck::archive
