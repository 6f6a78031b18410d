// Keeps, of each file that streams by, what the analysis will read.
#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <memory>
#include <string>
#include <string_view>

#include "archive/reading.hpp"
#include "archive/stream.hpp"

namespace elfcheck::archive {

struct Captured {
  enum class Extent {
    whole,
    /// What the analysis reads of an ELF file under this name.
    enough,
    /// The first bytes of any other file.
    start,
    /// Bytes that turned out to be needed had already gone by.
    too_little,
  };

  std::shared_ptr<const File> file;
  Extent extent = Extent::whole;
};

/// One for each thread, as it reuses its buffer from file to file.
class Capturer {
 public:
  explicit Capturer(Reading& reading) : reading_(reading) {}
  Capturer(const Capturer&) = delete;
  Capturer& operator=(const Capturer&) = delete;
  ~Capturer();

  /// Reads no further into `contents` than it has to.
  Captured capture(const std::string& path, std::uint64_t size, Stream& contents);

 private:
  /// A file that another thread is summarising.
  struct Aside {
    std::shared_future<fs::Summaries> summaries;
    std::uint64_t size = 0;
  };

  Captured capture_elf(const std::string& path, std::uint64_t size, Cursor& source);
  /// Until the files that are set aside leave room for one more.
  void wait_for_room(std::uint64_t size);

  Reading& reading_;
  std::deque<Aside> aside_;
};

}  // namespace elfcheck::archive
