// Imports in one process, which repeat an earlier evaluation for as long as the host answers as it did then.
//
// What the interpreter does depends only on the modules and on its host's answers. So a what-if or the trial
// of a fix puts the earlier questions to its own host, and follows the source only if an answer differs.
#pragma once

#include <memory>
#include <mutex>

#include "python/evaluate/host.hpp"
#include "python/modules.hpp"

namespace elfcheck::python {

struct Transcript;

/// The evaluations that have been made with one set of modules. Safe for several threads.
class Transcripts {
 public:
  using List = std::vector<std::shared_ptr<const Transcript>>;

  /// Those whose first command was about `subject`, the newest first.
  List starting_with(const std::string& subject) const;
  void add(const std::string& subject, std::shared_ptr<const Transcript> transcript) const;

 private:
  mutable std::mutex mutex_;
  mutable StringMap<List> by_subject_;
};

/// The methods are those of Interpreter.
class Evaluation {
 public:
  Evaluation(const Modules& modules, const Transcripts& transcripts, Host& host);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation();

  ImportResult import(const std::string& module);
  ImportResult import_if_there(const std::string& module);
  ImportResult run_script(const std::string& path);
  ImportResult run_main_module(const std::string& module);

  bool has_imported(const std::string& module);
  /// Of the budget, so far.
  std::uint64_t steps() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace elfcheck::python
