// The JSON of a file and of a process's bindings, which docs/library.md describes.
#pragma once

#include "elfcheck/views.hpp"

namespace elfcheck::report {

std::string to_json(const FileView& file);
std::string to_json(const std::vector<Binding>& bindings);

}  // namespace elfcheck::report
