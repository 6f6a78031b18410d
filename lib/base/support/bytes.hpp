// Numbers in binary formats.
#pragma once

#include <cstdint>
#include <string_view>

namespace elfcheck {

/// Both give zero past the end.
template <typename Number>
Number little_endian(std::string_view bytes, std::size_t offset) {
  Number number = 0;
  for (std::size_t i = sizeof(Number); i-- > 0 && offset + sizeof(Number) <= bytes.size();) {
    number = static_cast<Number>(number << 8U | static_cast<unsigned char>(bytes[offset + i]));
  }
  return number;
}

inline std::uint32_t big_endian_32(std::string_view bytes, std::size_t offset) {
  return __builtin_bswap32(little_endian<std::uint32_t>(bytes, offset));
}

}  // namespace elfcheck
