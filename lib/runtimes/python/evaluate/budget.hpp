// What an evaluation may cost: its steps, its depth, and how long it may go on without getting anywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "support/gap.hpp"

namespace elfcheck::python {

/// Sets a variable for as long as it lives.
template <typename T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

class Budget {
 public:
  /// Statements and expressions in all. Memory is paid for in steps too.
  static constexpr std::uint64_t kMaxSteps = 12'000'000;
  /// Within one statement of a module, since it last loaded or imported anything new.
  static constexpr std::uint64_t kMaxIdleSteps = 100'000;
  /// Of statements, expressions, calls and imports within one another. It keeps to a small part of the stack.
  static constexpr std::size_t kMaxNesting = 900;

  std::uint64_t steps() const { return steps_; }
  void spend(std::size_t steps) { steps_ += steps; }
  bool is_spent() const { return steps_ > kMaxSteps; }
  /// False past a limit.
  bool take_step() { return ++steps_ <= kMaxSteps && depth_ < kMaxNesting; }
  /// After a step that was refused: the limit that refused it, the first time only.
  std::optional<gaps::Reason> newly_reached_limit() {
    if (std::exchange(is_spent() ? has_told_steps_ : has_told_nesting_, true)) {
      return std::nullopt;
    }
    return is_spent() ? gaps::Reason::step_limit : gaps::Reason::nesting_limit;
  }
  Scoped<std::size_t> nest(std::size_t levels = 1) { return {depth_, depth_ + levels}; }

  bool is_idle_too_long() const { return is_spent() || steps_ - idle_since_ > kMaxIdleSteps; }
  void restart_idle() { idle_since_ = steps_; }
  /// The same, until the result is gone.
  Scoped<std::uint64_t> idle_anew() { return {idle_since_, steps_}; }
  /// Something new has been loaded or imported.
  void note_progress() {
    ++progress_;
    restart_idle();
  }
  std::uint64_t progress() const { return progress_; }

 private:
  std::uint64_t steps_ = 0;
  std::uint64_t idle_since_ = 0;
  std::uint64_t progress_ = 0;
  std::size_t depth_ = 0;
  bool has_told_steps_ = false;
  bool has_told_nesting_ = false;
};

}  // namespace elfcheck::python
