#include "support/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace elfcheck {

// A large one is mapped, so that it leaves no hole in the heap. It asks for huge pages, since the faults of
// small ones take longer than filling them does.
std::shared_ptr<char[]> allocate_buffer(std::size_t size) {
  constexpr std::size_t kHugePageSize = std::size_t{2} << 20;
  if (size < kHugePageSize) {
    return std::make_unique_for_overwrite<char[]>(size);
  }
  const std::size_t mapped = size + kHugePageSize;
  void* const start = ::mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw std::bad_alloc();
  }
  void* aligned = start;
  std::size_t room = mapped;
  std::align(kHugePageSize, size, aligned, room);
  ::madvise(aligned, size - size % kHugePageSize, MADV_HUGEPAGE);
  return {static_cast<char*>(aligned), [start, mapped](char* /*aligned*/) { ::munmap(start, mapped); }};
}

}  // namespace elfcheck
