// What the models cannot say in Python. A method is named after its type, as "str.join" is, and takes its
// object first.
#pragma once

#include <span>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

struct NativeEntry {
  std::string_view name;
  NativeCode code;
};

using Natives = std::span<const NativeEntry>;

/// Each has a file.
Natives text_natives();
Natives container_natives();
Natives builtin_natives();
Natives target_natives();
Natives pattern_natives();

/// Null if there is none.
const NativeEntry* find_native(std::string_view name);

Value format_with_percent(Interpreter& python, std::string_view format, Value operand);

}  // namespace elfcheck::python
