// What the evaluator has acted on. A snapshot keeps no more than that of the user's own source.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "elfcheck/filesystem.hpp"
#include "support/text.hpp"

namespace elfcheck::python {

/// Safe for several threads.
class Coverage {
 public:
  /// A flag for each line of a file, from 1: a statement that starts there has been evaluated.
  using Lines = std::vector<std::atomic<bool>>;

  /// The first call for a file sets their number. They last as long as this object.
  Lines& lines_of(const FileId& file, std::size_t count) {
    const std::lock_guard lock(mutex_);
    return lines_.try_emplace(file, count + 1).first->second;
  }

  bool has_run(const FileId& file, std::size_t line) const {
    const std::lock_guard lock(mutex_);
    const auto found = lines_.find(file);
    return found != lines_.end() && line < found->second.size() && found->second[line];
  }

  /// For the name of a variable that the source asks for, or of a symbol that it finds.
  void add_name(std::string_view name) {
    const std::lock_guard lock(mutex_);
    names_.emplace(name);
  }

  StringSet names() const {
    const std::lock_guard lock(mutex_);
    return names_;
  }

  /// For a name that one package takes from a module of another. A cut must not make it a missing one.
  void add_name_of_module(std::string_view name) {
    const std::lock_guard lock(mutex_);
    names_of_modules_.emplace(name);
  }

  StringSet names_of_modules() const {
    const std::lock_guard lock(mutex_);
    return names_of_modules_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<FileId, Lines> lines_;
  StringSet names_;
  StringSet names_of_modules_;
};

}  // namespace elfcheck::python
