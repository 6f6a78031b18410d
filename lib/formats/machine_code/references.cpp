#include "machine_code/references.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

// Small enough to stay in the cache, and for the upper half of a displacement to take at most two values.
constexpr std::size_t kBlockSize = std::size_t{32} << 10;
constexpr std::size_t kBlocksPerRead = 8;
constexpr std::size_t kOverlap = 64;
constexpr std::size_t kMaxReferences = 4096;

using Halves = std::uint16_t __attribute__((vector_size(32)));

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// The first run of 32 places, from `from` on, at one of which a 32-bit number has this upper half.
[[gnu::always_inline]] inline std::size_t next_run(const char* block, std::size_t from, std::size_t size,
                                                   std::uint16_t half) {
  for (; from < size; from += sizeof(Halves)) {
    Halves even;
    Halves odd;
    std::memcpy(&even, block + from + 2, sizeof even);
    std::memcpy(&odd, block + from + 3, sizeof odd);
    const auto hits = std::bit_cast<std::array<std::uint64_t, 4>>((even == half) | (odd == half));
    if ((hits[0] | hits[1] | hits[2] | hits[3]) != 0) {
      break;
    }
  }
  return from;
}

std::size_t next_run_anywhere(const char* block, std::size_t from, std::size_t size, std::uint16_t half) {
  return next_run(block, from, size, half);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::size_t next_run_with_avx2(const char* block, std::size_t from, std::size_t size,
                                                       std::uint16_t half) {
  return next_run(block, from, size, half);
}
#endif

/// The block may be read kOverlap bytes past its size.
void scan_x86(const char* block, std::size_t size, Address start, const std::vector<Address>& targets,
              std::vector<Address>& found) {
#ifdef __x86_64__
  const auto find_run = __builtin_cpu_supports("avx2") != 0 ? next_run_with_avx2 : next_run_anywhere;
#else
  const auto find_run = next_run_anywhere;
#endif
  std::vector<std::uint16_t> halves;
  for (const Address target : targets) {
    add_once(halves, static_cast<std::uint16_t>((target - start - 4) >> 16U));
    add_once(halves, static_cast<std::uint16_t>((target - start - 4 - size) >> 16U));
    // A tail call to a neighbour takes two bytes.
    constexpr Address kReach = 130;
    for (Address at = std::max(target, start + kReach) - kReach; at < std::min(target + kReach, start + size);
         ++at) {
      if (block[at - start] == '\xEB' && at + 2 + load<std::int8_t>(&block[at - start + 1]) == target) {
        found.push_back(at);
      }
    }
  }
  for (const std::uint16_t half : halves) {
    for (std::size_t run = 0; (run = find_run(block, run, size, half)) < size; run += sizeof(Halves)) {
      for (std::size_t at = run; at < std::min(run + sizeof(Halves), size); ++at) {
        if (load<std::uint16_t>(block + at + 2) == half &&
            std::ranges::binary_search(targets, start + at + 4 + load<std::int32_t>(block + at))) {
          found.push_back(start + at);
        }
      }
    }
  }
}

std::int64_t signed_bits(std::uint64_t value, unsigned count) {
  return static_cast<std::int64_t>(value << (64 - count)) >> (64 - count);
}

void scan_aarch64(const char* block, std::size_t size, Address start, const std::vector<Address>& targets,
                  std::vector<Address>& found) {
  constexpr Address kPage = 0xfff;
  for (std::size_t at = 0; at < size; at += 4) {
    const auto word = load<std::uint32_t>(block + at);
    const bool is_branch = (word & 0x7c00'0000U) == 0x1400'0000U;
    if (is_branch && std::ranges::binary_search(targets, start + at + 4 * signed_bits(word, 26))) {
      found.push_back(start + at);
    } else if ((word & 0x9f00'0000U) == 0x9000'0000U) {
      // adrp gives the page, and a later ldr the rest.
      const Address page =
          ((start + at) & ~kPage) + (kPage + 1) * signed_bits((word >> 5U) << 2U | (word >> 29U & 3U), 21);
      for (std::size_t next = at + 4;
           next < at + kOverlap && page <= targets.back() && page + kPage >= targets[0]; next += 4) {
        const auto later = load<std::uint32_t>(block + next);
        if ((later & 0xffc0'0000U) == 0xf940'0000U && (later >> 5U & 31U) == (word & 31U) &&
            std::ranges::binary_search(targets, page + Address{8} * (later >> 10U & kPage))) {
          found.push_back(start + at);
        }
      }
    }
  }
}

}  // namespace

std::vector<Address> find_references(Program& program, const std::vector<Address>& targets, bool only_stubs) {
  std::vector<Address> sorted = targets;
  std::ranges::sort(sorted);
  std::vector<Address> found;
  const elf::Decoder decoder(program.file(), program.object());
  std::string buffer(kBlockSize * kBlocksPerRead + kOverlap, '\0');
  const std::uint64_t margin = program.stubs_size() + kBlockSize * kBlocksPerRead;
  std::uint64_t scanned = 0;
  for (const elf::Segment& segment : program.object().segments) {
    // Segments that overlap could add up to any size.
    const bool is_wanted = segment.type == PT_LOAD && (segment.flags & PF_X) != 0 && !sorted.empty() &&
                           (scanned += segment.file_size) <= program.file().size();
    const Span code = is_wanted ? program.code_within(segment) : Span();
    const bool is_all_code = segment.offset != 0 || code.begin != segment.address;
    for (Address at = code.begin; at < code.end && found.size() < kMaxReferences;
         at += kBlockSize * kBlocksPerRead) {
      // Linkers put the PLT at either end of the code.
      if (only_stubs && is_all_code && at - code.begin > 2 * margin && code.end - at > 3 * margin) {
        continue;
      }
      const std::size_t count = std::min<std::uint64_t>(buffer.size(), code.end - at);
      decoder.read_into("the code", segment.offset + (at - segment.address), {buffer.data(), count});
      std::fill(buffer.begin() + static_cast<std::ptrdiff_t>(count), buffer.end(), '\0');
      for (std::size_t block = 0; block < std::min(count, kBlockSize * kBlocksPerRead); block += kBlockSize) {
        (program.is_x86() ? scan_x86 : scan_aarch64)(&buffer[block], std::min(kBlockSize, count - block),
                                                     at + block, sorted, found);
      }
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace elfcheck::machine_code
