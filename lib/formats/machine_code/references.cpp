#include "machine_code/references.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace elfcheck::machine_code {
namespace {

// Small enough to stay in the cache, and for a place in it to take 16 bits.
constexpr std::size_t kChunkSize = std::size_t{64} << 10;
// About a millisecond of work, which is worth a thread.
constexpr std::size_t kChunksInATask = 64;
// A displacement whose upper half is all zeros or all ones reaches this far.
constexpr Address kNear = (Address{1} << 16) + 8;
// What is read beyond a chunk, for the instructions that begin in it.
constexpr std::size_t kOverlap = 64;

using Bytes = std::uint8_t __attribute__((vector_size(32)));
// Each of a byte's eight bits marks the places of another vector.
constexpr std::size_t kStride = 8 * sizeof(Bytes);

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// What a 32-bit displacement has to be like to be of interest.
struct Displacements {
  bool only_far = false;
  /// The most that its top byte can differ from zero, if it is to lead to somewhere in the file.
  std::uint8_t reach = 0;
};

/// A bit for each of the next kStride bytes that a displacement may follow: the opcode of a call or a jump,
/// or a ModRM byte that makes an operand relative to rip. Bit k of byte j stands for byte j of vector k.
[[gnu::always_inline]] inline std::array<std::uint64_t, 4> mark_opcodes(const char* code,
                                                                        Displacements wanted) {
  const std::uint8_t near_matters = wanted.only_far ? 0xFF : 0;
  const auto width = static_cast<std::uint8_t>(2 * wanted.reach + 1);
  Bytes marks{};
#pragma GCC unroll 8
  for (unsigned vector = 0; vector < 8; ++vector, code += sizeof(Bytes)) {
    Bytes before;
    Bytes opcode;
    Bytes third;
    Bytes top;
    std::memcpy(&before, code - 1, sizeof before);
    std::memcpy(&opcode, code, sizeof opcode);
    std::memcpy(&third, code + 3, sizeof third);
    std::memcpy(&top, code + 4, sizeof top);
    const auto is_opcode =
        ((opcode | 1) == 0xE9) | ((opcode & 0xC7) == 0x05) | (((opcode & 0xF0) == 0x80) & (before == 0x0F));
    const auto is_in_reach = top + static_cast<std::uint8_t>(wanted.reach + 1) <= width;
    const auto is_near = (third == top) & (top + 1 <= 1);
    marks |= Bytes(is_opcode & is_in_reach) & ~(Bytes(is_near) & near_matters) &
             static_cast<std::uint8_t>(1U << vector);
  }
  return std::bit_cast<std::array<std::uint64_t, 4>>(marks);
}

/// Writes the places of those opcodes, in no order, and gives their number. It may write a few more.
[[gnu::always_inline]] inline std::size_t list_opcodes(std::string_view code, Displacements wanted,
                                                       std::uint16_t* places) {
  std::size_t count = 0;
  for (std::size_t start = 0; start < code.size(); start += kStride) {
    const std::array<std::uint64_t, 4> words = mark_opcodes(&code[start], wanted);
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::uint64_t word = words[i];
      std::uint16_t* next = places + count;
      count += std::popcount(word);
      // Four at a time, marked or not: a branch for each would mostly be mispredicted.
      do {
#pragma GCC unroll 4
        for (int turn = 0; turn < 4; ++turn, word &= word - 1) {
          const unsigned bit = std::countr_zero(word | std::uint64_t{1} << 63U);
          const unsigned byte = std::endian::native == std::endian::little ? bit / 8 : 7 - bit / 8;
          *next++ = static_cast<std::uint16_t>(start + 8 * i + byte + bit % 8 * sizeof(Bytes));
        }
      } while (word != 0);
    }
  }
  return count;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::size_t list_opcodes_with_avx2(std::string_view code, Displacements wanted,
                                                           std::uint16_t* places) {
  return list_opcodes(code, wanted, places);
}
#endif

std::size_t list_opcodes_quickly(std::string_view code, Displacements wanted, std::uint16_t* places) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") != 0) {
    return list_opcodes_with_avx2(code, wanted, places);
  }
#endif
  return list_opcodes(code, wanted, places);
}

std::uint8_t reach_within(const elf::Object& object) {
  constexpr Address kAnywhere = 127;
  Address end = 0;
  for (const elf::Segment& segment : object.segments) {
    end = std::max(end, segment.address + segment.memory_size);
  }
  return static_cast<std::uint8_t>(std::min(end >> 24U, kAnywhere));
}

std::int64_t signed_bits(std::uint64_t value, unsigned count) {
  return static_cast<std::int64_t>(value << (64 - count)) >> (64 - count);
}

template <typename Visit>
void for_each_aarch64_reference(const char* code, Span span, Visit visit) {
  constexpr Address kPage = 0xfff;
  for (Address place = span.begin; place < span.end; place += 4, code += 4) {
    const auto word = load<std::uint32_t>(code);
    if ((word & 0x7c00'0000U) == 0x1400'0000U) {
      visit(place, place + 4 * signed_bits(word, 26));
    } else if ((word & 0x9f00'0000U) == 0x9000'0000U) {
      // adrp gives the page, and a later ldr the rest.
      const Address page =
          (place & ~kPage) + (kPage + 1) * signed_bits((word >> 5U) << 2U | (word >> 29U & 3U), 21);
      for (std::size_t next = 4; next < kOverlap; next += 4) {
        const auto later = load<std::uint32_t>(code + next);
        if ((later & 0xffc0'0000U) == 0xf940'0000U && (later >> 5U & 31U) == (word & 31U)) {
          visit(place, page + Address{8} * (later >> 10U & kPage));
        }
      }
    }
  }
}

bool is_within(Address distance, Address address, Span span) {
  return address - (span.begin - distance) < span.end - span.begin + 2 * distance;
}

constexpr unsigned kFilterWordBits = 8;

/// Three bits of one word, so that an address costs a single access.
std::pair<std::size_t, std::uint64_t> filter_bits_for(Address address) {
  const std::uint64_t hash = address * 0x9e37'79b9'7f4a'7c15U;
  const auto bit = [&](unsigned from) { return std::uint64_t{1} << (hash >> from & 63U); };
  return {hash >> (64 - kFilterWordBits), bit(38) | bit(44) | bit(50)};
}

}  // namespace

inline void References::AddressFilter::add(Address address) {
  if (words_.empty()) {
    words_.resize(std::size_t{1} << kFilterWordBits);
  }
  const auto [word, bits] = filter_bits_for(address);
  words_[word] |= bits;
}

inline bool References::AddressFilter::may_hold(Address address) const {
  const auto [word, bits] = filter_bits_for(address);
  return !words_.empty() && (words_[word] & bits) == bits;
}

class References::Window {
 public:
  explicit Window(const Program& program) : program_(program) {}

  void move_to(const Chunk& chunk) {
    span_ = chunk.span;
    const std::size_t count = std::min<std::uint64_t>(kChunkSize + kOverlap, chunk.code_end - span_.begin);
    // It stands for the byte before the chunk, which is taken to begin a conditional jump.
    buffer_[0] = '\x0F';
    elf::Decoder(program_.file(), program_.object())
        .read_into("the code", chunk.offset, {&buffer_[1], count});
    std::fill(buffer_.begin() + static_cast<std::ptrdiff_t>(1 + count), buffer_.end(), '\0');
  }

  /// Calls `visit(place, target)`.
  template <typename Visit>
  void for_each_reference(bool only_far, Visit visit) {
    const char* code = &buffer_[1];
    if (!program_.is_x86()) {
      for_each_aarch64_reference(code, span_, [&](Address place, Address target) {
        if (!only_far || !is_within(kNear, target, span_)) {
          visit(place, target);
        }
      });
      return;
    }
    const std::size_t count = list_opcodes_quickly(
        {code, span_.end - span_.begin}, {only_far, reach_within(program_.object())}, places_.data());
    for (const std::size_t opcode : std::span(places_).first(count)) {
      const Address place = span_.begin + opcode + 1;
      visit(place, place + 4 + load<std::int32_t>(code + opcode + 1));
    }
  }

  /// On x86, a tail call to a neighbour takes two bytes.
  void add_short_jumps(Address target, std::vector<Address>& found) const {
    constexpr Address kReach = 130;
    for (Address at = std::max(target, span_.begin + kReach) - kReach;
         at < std::min(target + kReach, span_.end); ++at) {
      const char* code = &buffer_[1 + at - span_.begin];
      if (*code == '\xEB' && at + 2 + load<std::int8_t>(code + 1) == target) {
        found.push_back(at);
      }
    }
  }

 private:
  const Program& program_;
  Span span_;
  std::string buffer_ = std::string(1 + kChunkSize + kOverlap, '\0');
  std::vector<std::uint16_t> places_ = std::vector<std::uint16_t>(kChunkSize + 4);
};

References::References(Program& program, const Control& control) : program_(program) {
  std::uint64_t total = 0;
  for (const elf::Segment& segment : program.object().segments) {
    if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) {
      continue;
    }
    // Segments that overlap could add up to any size.
    total += segment.file_size;
    if (total <= program.file().size()) {
      add_chunks(segment);
    }
  }
  control.for_each((chunks_.size() + kChunksInATask - 1) / kChunksInATask, [&](std::size_t task) {
    Window window(program);
    const std::span rest = std::span(chunks_).subspan(task * kChunksInATask);
    for (Chunk& chunk : rest.first(std::min(rest.size(), kChunksInATask))) {
      window.move_to(chunk);
      window.for_each_reference(true,
                                [&](Address /*place*/, Address target) { chunk.far_targets.add(target); });
    }
  });
}

void References::add_chunks(const elf::Segment& segment) {
  const Span code = program_.code_within(segment);
  const bool is_all_code = segment.offset != 0 || code.begin != segment.address;
  const std::uint64_t margin = program_.stubs_size() + 4 * kChunkSize;
  for (Address at = code.begin; at < code.end; at += std::min<Address>(kChunkSize, code.end - at)) {
    chunks_.push_back(
        {.span = {at, at + std::min<Address>(kChunkSize, code.end - at)},
         .offset = segment.offset + (at - segment.address),
         .code_end = code.end,
         // Linkers put the PLT at either end of the code.
         .may_hold_stubs = !is_all_code || at - code.begin <= 2 * margin || code.end - at <= 3 * margin});
  }
}

std::vector<Address> References::to(std::vector<Address> targets, std::size_t enough) {
  return find(std::move(targets), enough, false);
}

std::vector<Address> References::in_stubs_to(std::vector<Address> targets, std::size_t enough) {
  return find(std::move(targets), enough, true);
}

std::vector<Address> References::find(std::vector<Address> targets, std::size_t enough, bool only_stubs) {
  std::ranges::sort(targets);
  AddressFilter wanted;
  std::ranges::for_each(targets, [&](Address target) { wanted.add(target); });
  std::vector<Address> found;
  Window window(program_);
  for (const Chunk& chunk : chunks_) {
    const auto may_refer_to = [&](Address target) {
      return is_within(kNear, target, chunk.span) || chunk.far_targets.may_hold(target);
    };
    if (found.size() >= enough || (only_stubs && !chunk.may_hold_stubs) ||
        std::ranges::none_of(targets, may_refer_to)) {
      continue;
    }
    window.move_to(chunk);
    window.for_each_reference(false, [&](Address place, Address target) {
      if (wanted.may_hold(target) && std::ranges::binary_search(targets, target)) {
        found.push_back(place);
      }
    });
    if (program_.is_x86()) {
      std::ranges::for_each(targets, [&](Address target) { window.add_short_jumps(target, found); });
    }
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace elfcheck::machine_code
