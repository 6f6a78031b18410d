// Cython joins its strings without separators, packs them with zlib (3.2) or its own LZSS (3.3) if that saves
// room, and keeps their lengths in an array of 32-bit numbers. Only machine code says where the two lie, so
// each is found by trying every place where it could start.
#include "python/embedded/cython_strings.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "support/text.hpp"

namespace elfcheck::python {
namespace {

/// Every module has the first among its names, and two or more of the others after it.
constexpr std::array<std::string_view, 5> kLandmarks = {"__main__", "__module__", "__name__", "__qualname__",
                                                        "__test__"};
constexpr std::ptrdiff_t kEnoughLandmarks = 3;
constexpr std::size_t kLengthSize = 4;
/// Those of the largest modules are some hundred kilobytes.
constexpr std::size_t kMaxTableSize = std::size_t{4} << 20;

/// A wrong guess mostly fails within a few bytes. This bounds the guesses that a crafted file makes costly.
class Effort {
 public:
  explicit Effort(std::size_t data_size) : left_(2 * data_size + 4 * kMaxTableSize) {}

  void spend(std::size_t bytes) { left_ -= std::min(left_, bytes); }
  bool is_spent() const { return left_ == 0; }

 private:
  std::size_t left_;
};

void unpack_zlib(std::string_view packed, std::string& text, Effort& effort) {
  constexpr std::size_t kStep = 16 << 10;
  z_stream stream{};
  stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  int status = inflateInit(&stream);
  while (status == Z_OK && text.size() < kMaxTableSize) {
    text.resize(text.size() + kStep);
    stream.next_out = reinterpret_cast<Bytef*>(&text[text.size() - kStep]);
    stream.avail_out = kStep;
    status = inflate(&stream, Z_NO_FLUSH);
  }
  effort.spend(stream.total_in + text.size());
  if (status == Z_STREAM_END) {
    text.resize(stream.total_out);
  } else {
    text.clear();
  }
  inflateEnd(&stream);
}

/// A byte of flags precedes each eight items, lowest bit first: 1 for a literal byte and 0 for a repeat. A
/// repeat gives its length less 3, and the gap between the end of the earlier text and the present end.
/// Nothing marks the end of the stream, so some nonsense may follow the text.
void unpack_lzss(std::string_view packed, std::string& text, Effort& effort) {
  constexpr std::size_t kFarGap = 128;
  std::size_t at = 0;
  const auto next = [&] { return static_cast<std::size_t>(static_cast<unsigned char>(packed[at++])); };
  // Padding would pass for repeats without end.
  constexpr std::string_view kPadding("\0\0\0\0\0\0\0\0", 8);
  std::size_t flags = 1;
  for (; at + 4 <= packed.size() && text.size() < kMaxTableSize; flags >>= 1U) {
    if (flags == 1) {
      if (packed.substr(at).starts_with(kPadding)) {
        break;
      }
      flags = next() | 0x100U;
    }
    if ((flags & 1U) != 0) {
      text += packed[at++];
      continue;
    }
    std::size_t gap = next();
    std::size_t length = next();
    if (gap >= kFarGap && length >= 0x80) {
      gap += (length - 0x80) << 7U;
      length = next();
    } else if (gap >= kFarGap) {
      gap += length >> 5U << 7U;
      length &= 0x1fU;
    }
    length += 3;
    if (gap + length > text.size()) {
      break;
    }
    text.append(text, text.size() - gap - length, length);
  }
  effort.spend(text.size());
}

/// 0 outside the data.
std::size_t length_at(std::string_view data, std::size_t offset) {
  std::uint32_t length = 0;
  if (offset < data.size() && data.size() - offset >= sizeof length) {
    std::memcpy(&length, &data[offset], sizeof length);
  }
  // No string has 64 KB, so the smaller reading is the one in the file's byte order.
  return std::min(length, __builtin_bswap32(length));
}

/// A place in the text, and the place in the data of the length of the string that starts there.
struct Cursor {
  std::size_t in_text;
  std::size_t in_data;
};

/// Takes the strings from `cursor` on, while the lengths are plausible.
std::vector<std::string_view> cut_from(Cursor cursor, std::string_view text, std::string_view data) {
  std::vector<std::string_view> pieces;
  text.remove_prefix(cursor.in_text);
  for (std::size_t length = 0; (length = length_at(data, cursor.in_data)) != 0 && length <= text.size();) {
    pieces.push_back(text.substr(0, length));
    text.remove_prefix(length);
    cursor.in_data += kLengthSize;
  }
  return pieces;
}

Cursor rewound(Cursor cursor, std::string_view data) {
  for (std::size_t length = 0;
       (length = length_at(data, cursor.in_data - kLengthSize)) != 0 && length <= cursor.in_text;) {
    cursor = {cursor.in_text - length, cursor.in_data - kLengthSize};
  }
  return cursor;
}

/// The right lengths are those that cut_by_lengths out the landmarks. Empty if there are none such.
std::vector<std::string> cut_by_lengths(std::string_view text, std::string_view data, Effort& effort) {
  for (std::size_t at = text.find(kLandmarks[0]); at != std::string_view::npos && !effort.is_spent();
       at = text.find(kLandmarks[0], at + 1)) {
    effort.spend(data.size() / kLengthSize);
    for (Cursor cursor{at, 0}; cursor.in_data < data.size() && !effort.is_spent();
         cursor.in_data += kLengthSize) {
      if (length_at(data, cursor.in_data) != kLandmarks[0].size()) {
        continue;
      }
      std::vector<std::string_view> pieces = cut_from(cursor, text, data);
      effort.spend(pieces.size());
      if (std::ranges::count_if(kLandmarks, [&](auto landmark) { return has(pieces, landmark); }) >=
          kEnoughLandmarks) {
        pieces = cut_from(rewound(cursor, data), text, data);
        return {pieces.begin(), pieces.end()};
      }
    }
  }
  return {};
}

bool is_table(std::string_view text) {
  return contains(text, kLandmarks[0]) && std::ranges::count_if(kLandmarks, [&](auto landmark) {
                                            return contains(text, landmark);
                                          }) >= kEnoughLandmarks;
}

CythonStrings find_table(std::string_view data, Effort& effort) {
  std::string text;
  for (std::size_t start = 0; start < data.size() && !effort.is_spent(); ++start) {
    // A constant follows the NUL of another, or is aligned.
    const bool follows_nul = start == 0 || data[start - 1] == '\0';
    if (data[start] == '\0' || (!follows_nul && start % 8 != 0)) {
      continue;
    }
    const std::string_view rest = data.substr(start);
    text.clear();
    const bool is_zlib = rest.starts_with("\x78\xda");
    if (is_zlib) {
      unpack_zlib(rest, text, effort);
    } else {
      unpack_lzss(rest, text, effort);
    }
    if (is_table(text)) {
      return {.joined = std::move(text), .needs_zlib = is_zlib};
    }
    const std::string_view plain = follows_nul ? rest.substr(0, rest.find('\0')) : std::string_view();
    if (is_table(plain)) {
      return {.joined = std::string(plain)};
    }
  }
  return {};
}

}  // namespace

CythonStrings cython_strings(std::string_view data) {
  Effort effort(data.size());
  CythonStrings strings = find_table(data, effort);
  strings.each = cut_by_lengths(strings.joined, data, effort);
  return strings;
}

}  // namespace elfcheck::python
