// The calls of dlopen in a file's machine code, for x86-64 and AArch64.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elf/object.hpp"
#include "fs/summary.hpp"
#include "support/control.hpp"

namespace elfcheck::machine_code {

/// Of one file. A list of this length may be incomplete.
inline constexpr std::size_t kMaxDlopenCalls = 512;

struct DlopenCall {
  /// Empty if it could not be worked out. A * stands for a part that could not.
  std::string name;
  std::optional<int> flags;

  bool operator==(const DlopenCall&) const = default;
  bool is_pattern() const { return name.find('*') != std::string::npos; }
};

bool imports_function(const elf::Object& object, std::string_view name);

/// Each once, in the order of the code. Nothing if the code cannot be read.
std::optional<std::vector<DlopenCall>> dlopen_calls(const File& file, const Control& control = {});

/// How images and snapshots keep them.
const fs::Summariser& dlopen_summariser();

}  // namespace elfcheck::machine_code
