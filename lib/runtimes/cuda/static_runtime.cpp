#include "cuda/static_runtime.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "elf/decoder.hpp"
#include "elf/reader.hpp"
#include "machine_code/dlopen_calls.hpp"

namespace elfcheck::cuda {
namespace {

constexpr std::size_t kCodeWindow = std::size_t{1} << 20;
constexpr std::size_t kLongestPattern = 16;

/// CUDA 12.1 is 12010.
std::string release_of_number(std::uint32_t number) {
  constexpr std::uint32_t kOldest = 9000;
  constexpr std::uint32_t kNewest = 30000;
  const bool is_release = number >= kOldest && number <= kNewest && number % 10 == 0 && number % 1000 < 200;
  return is_release ? fmt::format("{}.{}", number / 1000, number % 1000 / 10) : "";
}

/// cudaRuntimeGetVersion ends in `movl $12010, (%rdi); xor %eax, %eax; ret`.
std::string release_in_x86_code(std::string_view code) {
  constexpr std::string_view kEnd("\0\0\x31\xC0\xC3", 5);
  for (std::size_t at = code.find("\xC7\x07"); at != std::string_view::npos && at + 9 <= code.size();
       at = code.find("\xC7\x07", at + 1)) {
    const std::uint32_t number =
        static_cast<unsigned char>(code[at + 2]) + 256U * static_cast<unsigned char>(code[at + 3]);
    if (code.substr(at + 4, kEnd.size()) == kEnd && !release_of_number(number).empty()) {
      return release_of_number(number);
    }
  }
  return {};
}

std::optional<std::string> summarise_static_runtime(const File& file) {
  const auto object = elf::read_in_place(file, [&]() -> IoResult<std::shared_ptr<const File>> {
    return std::shared_ptr<const File>(std::shared_ptr<const File>(), &file);
  });
  if (!object->is_readable() || !may_hold_runtime(*object) || object->header.machine != EM_X86_64) {
    return std::nullopt;
  }
  try {
    elf::Decoder decoder(file, *object);
    for (const elf::Segment& segment : object->segments) {
      for (std::uint64_t at = 0;
           segment.type == PT_LOAD && (segment.flags & PF_X) != 0 && at < segment.file_size;
           at += kCodeWindow) {
        std::string release = release_in_x86_code(
            decoder.bytes("the code", segment.offset + at,
                          std::min(kCodeWindow + kLongestPattern, segment.file_size - at)));
        if (!release.empty()) {
          return release;
        }
      }
    }
  } catch (const elf::Damage&) {
    return std::nullopt;
  }
  return "";
}

}  // namespace

bool may_hold_runtime(const elf::Object& object) {
  return std::ranges::all_of(
      std::array{"mkfifo", "dlopen", "dlvsym", "shm_open", "pthread_rwlockattr_setpshared"},
      [&](const char* name) { return machine_code::imports_function(object, name); });
}

const fs::Summariser& static_runtime_summariser() {
  static const fs::Summariser summariser{"static-cuda-runtime", summarise_static_runtime};
  return summariser;
}

}  // namespace elfcheck::cuda
