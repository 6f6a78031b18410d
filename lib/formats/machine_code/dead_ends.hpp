// The parts of a function from which no path leads to a call of interest, and that need not be followed.
#pragma once

#include <functional>

#include "machine_code/instruction.hpp"

namespace elfcheck::machine_code {

/// What a call, or a jump out of the function, leads to.
enum class Callee { wanted, returns, never_returns };

class DeadEnds {
 public:
  /// Has none.
  DeadEnds() = default;
  /// A function that is too long to be worth the search has none either.
  DeadEnds(Instructions& instructions, Span function,
           const std::function<Callee(const Operand& target)>& classify);

  bool holds(Address address) const;
  /// How many instructions were looked at.
  std::size_t cost() const { return cost_; }

 private:
  /// By the distance of an instruction from the function's start.
  std::vector<bool> is_dead_;
  Address begin_ = 0;
  std::size_t cost_ = 0;
};

}  // namespace elfcheck::machine_code
