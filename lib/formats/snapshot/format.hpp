// A snapshot as a file. docs/snapshot-format.md describes the format.
#pragma once

#include <string>
#include <string_view>

#include "archive/reading.hpp"
#include "archive/stream.hpp"
#include "snapshot/snapshot.hpp"

namespace elfcheck::snapshots {

bool is_snapshot(std::string_view start);

/// The same snapshot always gives the same bytes.
std::string encode_snapshot(const Snapshot& snapshot);

/// Throws Failure for a damaged file and for a later version of the format.
Snapshot decode_snapshot(archive::Stream& file, archive::Reading& reading);

/// A field that is a decimal number. Throws Failure otherwise.
std::uint64_t parse_number(std::string_view field);

}  // namespace elfcheck::snapshots
