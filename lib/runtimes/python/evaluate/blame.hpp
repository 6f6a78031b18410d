// Which failed loads an exception is blamed on, where the code itself does not link them.
#pragma once

#include <memory>
#include <set>

#include "python/evaluate/flow.hpp"

namespace elfcheck::python {

class Blame {
 public:
  explicit Blame(Interpreter& python);
  ~Blame();

  /// A failure that raises nothing, but that the code may go on to raise an exception for.
  void remember_failure(FailureId failure, bool is_extension);
  /// The package that handles an exception knows of its causes from then on.
  void note_caught(const std::vector<FailureId>& causes);
  std::size_t pending_count() const { return failures_.size(); }
  void forget_pending_from(std::size_t count) { failures_.resize(std::min(count, failures_.size())); }
  /// Whether a load of the package that is being imported has failed.
  bool has_pending_failure() const {
    return !failures_.empty() && failures_.back().package == flow_.current_package();
  }

  void note_opened_library(Handle library);
  std::size_t opened_count() const { return opened_libraries_.size(); }

  /// For the code of a `try` that a load has ended. A later use of what it would have bound is that load's
  /// fault.
  void note_skipped_bindings(const Node* code);
  bool is_skipped_binding(std::string_view name) const { return skipped_bindings_.contains(name); }

  /// For an exception that the current line raises, by a `raise` if `is_explicit`.
  std::vector<FailureId> likely_causes(bool is_explicit);

 private:
  struct PendingFailure {
    FailureId id;
    Moment moment;
    std::string_view package;
    bool is_extension;
    std::uint32_t line;
  };

  static Moment outermost_call_of(const Frame* frame);
  bool is_reached_anyway(const Frame& raising);

  Interpreter& python_;
  Flow& flow_;
  Budget& budget_;
  std::vector<PendingFailure> failures_;
  std::set<Handle> opened_libraries_;
  std::set<std::string_view> skipped_bindings_;

  /// Made on demand: an evaluation of the same source in which every load works.
  std::unique_ptr<Host> optimist_;
  std::unique_ptr<Interpreter> optimistic_run_;
  bool is_optimistic_ = false;
  std::set<std::pair<const Source*, std::uint32_t>> raising_lines_;
};

}  // namespace elfcheck::python
