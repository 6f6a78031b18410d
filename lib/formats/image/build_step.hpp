// An image's history has each build step whole, with its build arguments, tokens and URLs.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::image {

/// What identifies a step, such as "RUN apt-get install … && pip install …". It keeps only well-known
/// instructions, programs and subcommands, and the words that name `path` or a folder above it. Outlining an
/// outline changes nothing.
std::string outline_of_step(std::string_view created_by, std::string_view path);

}  // namespace elfcheck::image
