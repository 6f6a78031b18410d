#include "machine_code/dead_ends.hpp"

#include <algorithm>

namespace elfcheck::machine_code {
namespace {

constexpr Address kMaxSurveyedSize = 32 << 10;

struct Edge {
  Address to = 0;
  Address from = 0;
};

}  // namespace

DeadEnds::DeadEnds(Instructions& instructions, Span function,
                   const std::function<Callee(const Operand& target)>& classify)
    : begin_(function.begin) {
  if (function.end <= function.begin || function.end - function.begin > kMaxSurveyedSize) {
    return;
  }
  // All that can be reached from the start is first taken for dead.
  is_dead_.resize(function.end - function.begin);
  is_dead_[0] = true;
  std::vector<Address> waiting{function.begin};
  std::vector<Address> alive;
  std::vector<Edge> edges;
  const auto add_edge = [&](Address from, Address to) {
    if (function.holds(to)) {
      edges.push_back({to, from});
      if (!holds(to)) {
        is_dead_[to - begin_] = true;
        waiting.push_back(to);
      }
    }
  };
  for (; !waiting.empty(); ++cost_) {
    const Address at = waiting.back();
    waiting.pop_back();
    const Instruction& instruction = instructions.at(at);
    const Operation last = instruction.operations.empty() ? Operation() : instruction.operations.back();
    const bool is_jump = last.kind == Operation::Kind::jump;
    const bool is_direct = last.left.kind == Operand::Kind::number;
    bool goes_on = last.kind <= Operation::Kind::call && (!is_jump || last.condition != Condition::always);
    if (is_jump && is_direct && function.holds(last.left.number)) {
      add_edge(at, last.left.number);
    } else if (is_jump || last.kind == Operation::Kind::call) {
      // A table of jumps may lead anywhere.
      const Callee callee = is_jump && !is_direct ? Callee::wanted : classify(last.left);
      if (callee == Callee::wanted) {
        alive.push_back(at);
      }
      goes_on = goes_on && (is_jump || callee != Callee::never_returns);
    }
    if (goes_on) {
      add_edge(at, instruction.next);
    }
  }

  std::ranges::sort(edges, {}, &Edge::to);
  while (!alive.empty()) {
    const Address at = alive.back();
    alive.pop_back();
    if (holds(at)) {
      is_dead_[at - begin_] = false;
      for (const Edge& edge : std::ranges::equal_range(edges, at, {}, &Edge::to)) {
        alive.push_back(edge.from);
      }
    }
  }
}

bool DeadEnds::holds(Address address) const {
  return address - begin_ < is_dead_.size() && is_dead_[address - begin_];
}

}  // namespace elfcheck::machine_code
