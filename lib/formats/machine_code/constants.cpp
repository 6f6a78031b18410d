#include "machine_code/constants.hpp"

#include <elf.h>

#include <cstring>

#include "elf/decoder.hpp"
#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

// Room for the rest of one call, the test of its result, and the other arguments of the next.
constexpr std::size_t kMaxBytesBetween = 160;
constexpr unsigned kArgumentRegisters = 8;

std::string little_endian(std::uint32_t word) {
  std::string bytes;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

/// `mov r32, imm32` on x86-64, and `movz Xd, #imm16` on AArch64.
std::string move_instruction(bool is_x86, unsigned target, std::uint16_t number) {
  return is_x86 ? static_cast<char>(0xb8U + target) + little_endian(number)
                : little_endian(0xd280'0000U | std::uint32_t{number} << 5U | target);
}

bool follows(std::string_view code, std::string_view earlier, std::string_view later) {
  for (std::size_t at = 0;
       const void* found = memmem(&code[at], code.size() - at, later.data(), later.size());) {
    at = static_cast<std::size_t>(static_cast<const char*>(found) - code.data());
    const std::size_t reach = std::min(at, kMaxBytesBetween);
    if (contains(code.substr(at - reach, reach), earlier)) {
      return true;
    }
    ++at;
  }
  return false;
}

}  // namespace

bool passes_in_turn(const File& file, const elf::Object& object, std::uint16_t first, std::uint16_t second) {
  const bool is_x86 = object.header.machine == EM_X86_64;
  const elf::Decoder decoder(file, object);
  std::uint64_t scanned = 0;
  for (const elf::Segment& segment : object.segments) {
    // Segments that overlap could add up to any size.
    if ((!is_x86 && object.header.machine != EM_AARCH64) || segment.type != PT_LOAD ||
        (segment.flags & PF_X) == 0 || segment.file_size == 0 || segment.file_size > file.size() - scanned) {
      continue;
    }
    scanned += segment.file_size;
    std::string code(segment.file_size, '\0');
    decoder.read_into("the code", segment.offset, code);
    for (unsigned target = 0; target < kArgumentRegisters; ++target) {
      if (follows(code, move_instruction(is_x86, target, first), move_instruction(is_x86, target, second))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace elfcheck::machine_code
