// What the threads that read one image or one set of wheels share.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "archive/limits.hpp"
#include "archive/spool.hpp"
#include "archive/wanted.hpp"
#include "support/control.hpp"
#include "support/text.hpp"

namespace elfcheck::archive {

struct ReadOptions {
  std::string scratch_directory;
  /// For LIEF, which reads more of an ELF file than its tables.
  bool whole_elf_files = false;
  Wanted wanted;
  /// More entries to keep whole, by their paths in a layer.
  StringSet whole_paths;
  Limits limits;
};

class Reading {
 public:
  Reading(ReadOptions options, const Control& control);

  const ReadOptions& options() const { return options_; }
  const Limits& limits() const { return options_.limits; }
  const Control& control() const { return control_; }
  Spool& spool() { return spool_; }

  /// Throws Failure past the limits on entries and on their names.
  void count_entry(std::size_t name_size);

  /// Starts a stage of `total` bytes, or of an unknown number if that is zero. Not while threads advance.
  void begin(std::string stage, std::uint64_t total);
  /// Reports progress now and then, and throws Cancelled after a stop request.
  void advance(std::uint64_t bytes);

 private:
  ReadOptions options_;
  const Control& control_;
  Spool spool_;
  std::atomic<std::size_t> entries_ = 0;
  std::atomic<std::uint64_t> name_bytes_ = 0;
  std::mutex progress_mutex_;
  Progress progress_;
};

}  // namespace elfcheck::archive
