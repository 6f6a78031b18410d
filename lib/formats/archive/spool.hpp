// Holds the bytes that are kept from a stream: in memory at first, then in a scratch file. That file has no
// name, so it is gone when the process ends, however it ends.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "archive/limits.hpp"
#include "archive/stream.hpp"

namespace elfcheck::archive {

/// Safe for several threads. The files that it returns may outlive it.
class Spool {
 public:
  /// An empty `directory` is /tmp.
  Spool(std::string directory, const Limits& limits);

  /// Takes the next `size` bytes. Throws Failure if the scratch file cannot take them.
  std::shared_ptr<const File> keep(Cursor& source, std::uint64_t size);
  std::shared_ptr<const File> keep(std::string bytes);

 private:
  class Scratch;

  bool reserve_memory(std::uint64_t size);
  std::uint64_t reserve_scratch(std::uint64_t size);

  std::string directory_;
  Limits limits_;
  std::mutex mutex_;
  std::uint64_t in_memory_ = 0;
  std::uint64_t in_scratch_ = 0;
  std::shared_ptr<Scratch> scratch_;
};

}  // namespace elfcheck::archive
