// Room for bytes that are about to be read.
#pragma once

#include <cstddef>
#include <memory>

namespace elfcheck {

/// Not initialised. Pages that are never written to cost nothing.
std::shared_ptr<char[]> allocate_buffer(std::size_t size);

}  // namespace elfcheck
