// What the sessions of one target share, and the facts that each question starts from.
#pragma once

#include <memory>
#include <mutex>

#include "facts/facts.hpp"
#include "target/opened.hpp"

namespace elfcheck::api {

/// It refers to its own members, so it stays where it was made.
struct Question {
  Question(const target::Opened& opened, Options given, std::shared_ptr<const Question> asked_before);

  std::shared_ptr<const Question> earlier;
  Options options;
  Control control;
  Subject subject;
  Facts facts;
};

/// Safe for several threads.
class OpenTarget {
 public:
  /// `original` is the target that this one is a change of, if any.
  explicit OpenTarget(target::Opened opened, std::shared_ptr<const OpenTarget> original = nullptr)
      : opened_(std::move(opened)), original_(std::move(original)) {}

  const target::Opened& opened() const { return opened_; }
  std::shared_ptr<const Question> prepare(const Options& options) const;
  /// For questions about files, which need no target to be chosen. It is prepared once.
  const Question& for_files(const Options& options) const;

 private:
  std::shared_ptr<const Question> first() const;

  target::Opened opened_;
  std::shared_ptr<const OpenTarget> original_;
  mutable std::mutex mutex_;
  /// All later questions build on what this one has read.
  mutable std::shared_ptr<const Question> first_;
  mutable std::shared_ptr<const Question> for_files_;
};

}  // namespace elfcheck::api
