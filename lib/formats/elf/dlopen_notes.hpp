// .note.dlopen, in which a file declares the libraries that it may open at run time.
//
// The loader ignores these notes, so an absent library never stops start-up. To find the absent ones, ask
// Process::probe for each of a note's sonames with the file's object as the caller: the note is satisfied
// if any of those searches has a result or ends in a chosen attempt.
#pragma once

#include <string>
#include <vector>

#include "elf/object.hpp"

namespace elfcheck::elf {

struct DlopenNote {
  enum class Priority { suggested, recommended, required };

  /// Alternatives, the preferred one first. Never empty.
  std::vector<std::string> sonames;
  /// Notes with the same feature are all needed for it. Both may be empty.
  std::string feature;
  std::string description;
  Priority priority = Priority::recommended;

  bool operator==(const DlopenNote&) const = default;
};

/// Leaves out what is malformed, as it has no effect on loading.
std::vector<DlopenNote> dlopen_notes(const Outline& file);

}  // namespace elfcheck::elf
