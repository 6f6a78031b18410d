// A real loader in a root of its own, where a scenario's files can lie anywhere, /etc included.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "loader/harness/description.hpp"
#include "loader/traits.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::test {

class RealLoader {
 public:
  /// `files` maps paths in the new root to this machine's files.
  RealLoader(std::string name, const std::map<std::string, std::string>& files);

  const std::string& name() const { return name_; }
  const std::string& root() const { return root_.path(); }
  const std::string& interpreter() const { return interpreter_; }
  /// For choosing what to ask of it, never for what to expect.
  const loader::Traits& traits() const { return traits_; }
  /// The probe is written for two machines. The loaders of the others are watched in trace mode only.
  bool runs_probe() const;
  bool is_emulated() const { return emulated_; }

  /// Replaces the files of the previous scenario.
  Description set_up(std::string_view text);
  /// Adds a file to the current scenario.
  void add_file(const std::string& path, std::string_view contents) { write(path, contents); }
  /// All that the program and the loader print.
  std::string run(const Description& description, const std::map<std::string, std::string>& more = {}) const;

 private:
  void build_probe() const;
  std::string claim(const std::string& path);
  void write(const std::string& path, std::string_view contents);
  void write_other(const OtherFile& file);
  void write_cache(const Description& description);

  std::string name_;
  TempDirectory root_;
  std::string interpreter_;
  loader::Traits traits_;
  bool emulated_ = false;
  /// In the order of their making.
  std::vector<std::string> created_;
};

/// This machine's glibc, this machine's musl, and then each root beneath $ELFCHECK_TEST_LOADERS that
/// $ELFCHECK_TEST_ONLY matches.
const std::vector<std::unique_ptr<RealLoader>>& real_loaders();

std::string environment_variable(const char* name, const std::string& otherwise);

}  // namespace elfcheck::test
