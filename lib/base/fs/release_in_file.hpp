// A release number that a text file states after some key.
#pragma once

#include "fs/excerpt.hpp"
#include "support/release.hpp"

namespace elfcheck::fs {

/// As release_after. Empty if the file cannot be read or is larger than the limit.
inline Release release_in_file(const View& view, std::string_view path, const std::string& key,
                               std::size_t limit) {
  const auto text = read_excerpt(
      view, path, "release-after-" + key,
      [&](std::string_view whole) { return release_after(whole, key).text(); }, limit);
  return text ? Release(*text) : Release();
}

}  // namespace elfcheck::fs
