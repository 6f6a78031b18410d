// What is learnt from the bulk of a file, kept where that bulk is not: in an image that streamed by, or a
// snapshot.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "elfcheck/filesystem.hpp"

namespace elfcheck::fs {

/// Picks what a summariser will ask for out of a file that is too large to hold, as it streams by.
class Sieve {
 public:
  virtual ~Sieve() = default;

  /// Takes all of the file, in order.
  virtual void feed(std::string_view chunk) = 0;
  /// Whether the bytes were kept, and so have been copied.
  virtual bool read(std::uint64_t offset, std::span<char> buffer) const = 0;
};

struct Summariser {
  std::string kind;
  /// Nothing if the bytes that it needs cannot be read.
  std::optional<std::string> (*summarise)(const File& file);
  /// Null if what lies near the tables will have to do.
  std::unique_ptr<Sieve> (*make_sieve)() = nullptr;
};

/// By kind.
using Summaries = std::map<std::string, std::string>;

class SummarisedFile : public File {
 public:
  virtual std::optional<std::string> summary(const Summariser& summariser) const = 0;
};

std::optional<std::string> summary_of(const File& file, const Summariser& summariser);

std::shared_ptr<const File> with_summaries(std::shared_ptr<const File> file,
                                           std::shared_future<Summaries> summaries);

/// Reads from the sieve what `rest` does not hold.
std::shared_ptr<const File> with_sieve(std::shared_ptr<const File> rest, std::shared_ptr<const Sieve> sieve);

}  // namespace elfcheck::fs
