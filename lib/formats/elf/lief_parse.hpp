// The one place where a file is handed to LIEF.
#pragma once

#include <memory>

#include "elf/object.hpp"

namespace LIEF::ELF {
class Binary;
}

namespace elfcheck::elf {

enum class LiefScope {
  /// As the loader sees the file, ignoring its section headers.
  loader_tables,
  everything,
};

/// LIEF writes to standard error, and has one switch for the whole process. It is off only while one of these
/// lives.
class LiefSilence {
 public:
  LiefSilence();
  LiefSilence(const LiefSilence&) = delete;
  LiefSilence& operator=(const LiefSilence&) = delete;
  ~LiefSilence();
};

/// `checked` is the in-place reader's view of the same file. Throws Damage.
std::unique_ptr<LIEF::ELF::Binary> parse_with_lief(const File& file, const Object& checked, LiefScope scope);

}  // namespace elfcheck::elf
