// Paths as text. Nothing here looks at a filesystem.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::fs {

/// `name` beneath `directory`, or `name` alone if it is absolute or the directory is empty.
std::string join_path(std::string_view directory, std::string_view name);
/// "/a/b" gives "/a", "/a" gives "/", and a bare name gives "".
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
/// Whether `path` is `directory` or lies beneath it.
bool is_within(std::string_view path, std::string_view directory);
/// Removes `.`, `..` and doubled slashes. That changes the meaning of `..` after a symbolic link, so
/// View::tidy is the one for paths that exist.
std::string normalise(std::string_view path);

}  // namespace elfcheck::fs
