// What the user named, read once. Each question then chooses its own targets in it.
#pragma once

#include <map>

#include "elfcheck/options.hpp"
#include "target/image_subject.hpp"

namespace elfcheck::target {

/// The options that change which targets are chosen.
enum class Question { plain, imports, dlopen };

inline Question question_in(const Options& options) {
  return !options.imports.empty()  ? Question::imports
         : !options.dlopen.empty() ? Question::dlopen
                                   : Question::plain;
}

struct RecordedTarget {
  std::map<Question, Subject> subjects;
  /// Those that it was taken with.
  Options options;
  /// In format 1, the files are those after the GPU runtime if it ran then, and there is one subject.
  bool is_format_1 = false;
  /// An earlier release took it, or the snapshot that it is a copy of.
  bool is_from_earlier_release = false;
  /// Code was left out of the user's own source.
  bool has_cut_source = false;
};

struct Opened {
  OpenedSystem system;
  /// The targets, as the system sees them.
  std::vector<std::string> paths;
  /// Packages have been laid over the system, and have become its targets.
  bool has_targets = false;
  /// Those of packages other than wheels.
  std::vector<Target> package_targets;
  std::optional<RecordedTarget> snapshot;
};

}  // namespace elfcheck::target
