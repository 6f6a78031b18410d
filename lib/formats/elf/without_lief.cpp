// What needs LIEF says so in a build without it.
#include "elf/decoder.hpp"
#include "elf/lief_inspect.hpp"
#include "elf/reader.hpp"
#include "support/failure.hpp"

namespace elfcheck::elf {

bool lief_is_available() { return false; }

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is that of the real reader.
std::shared_ptr<const Object> read_with_lief(const File& /*file*/, Reopen /*reopen*/) {
  throw Failure("--parser lief: this build of elfcheck has no LIEF");
}

std::vector<Table> inspect_with_lief(const File& /*file*/, const Object& /*object*/) {
  throw Damage("LIEF", "not part of this build of elfcheck");
}

}  // namespace elfcheck::elf
