// A target that exists only in memory, with a stand-in for its loader, for tests that run no real one.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "fs/memory.hpp"
#include "loader/process.hpp"

namespace elfcheck::test {

enum class StandIn { new_glibc, old_glibc, musl };

/// x86-64, with the default directory /usr/lib.
class MemoryTarget {
 public:
  /// Takes the files of a description.
  explicit MemoryTarget(std::string_view description, StandIn stand_in = StandIn::new_glibc);

  fs::MemoryFileSystem& files() { return *files_; }
  /// Sees the files as they are at the first call.
  const loader::System& system(Parser parser = Parser::builtin);
  loader::Process exec(const loader::Settings& settings = {});

 private:
  std::shared_ptr<fs::MemoryFileSystem> files_ = std::make_shared<fs::MemoryFileSystem>();
  std::unique_ptr<loader::System> system_;
};

/// An x86-64 library from the words of its description.
std::string library_bytes(std::string_view words);

}  // namespace elfcheck::test
