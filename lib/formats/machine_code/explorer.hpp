// Follows the paths through one function with what is known, to learn what reaches dlopen.
#pragma once

#include <map>
#include <set>

#include "machine_code/dead_ends.hpp"
#include "machine_code/dlopen_calls.hpp"
#include "machine_code/machine.hpp"

namespace elfcheck::machine_code {

class Explorer {
 public:
  /// For one function, and for a whole file.
  static constexpr std::size_t kMaxSteps = 60'000;
  static constexpr std::size_t kMaxStepsInAll = 3'000'000;

  struct Result {
    std::vector<DlopenCall> calls;
    /// Those whose name or flags a caller may tell.
    std::vector<DlopenCall> open_calls;
  };

  explicit Explorer(Program& program) : program_(program), instructions_(program) {}

  /// Where a stub of the PLT leads; any other address leads to itself.
  Address destination_of(Address address);

  /// `sites` are places within the instructions of interest. A call of one of the `wrappers` is followed.
  Result explore(Span function, const std::vector<Address>& sites, const std::set<Address>& wrappers);
  /// Only what can be reached from the function's start.
  Result explore_from_start(Span function, const std::set<Address>& wrappers);

  /// Whether a call of `callee` at one of the `sites` may give it a string, which it does not follow.
  bool passes_text(Span function, const std::vector<Address>& sites, Address callee);

  bool has_entered(Address wrapper) const { return entered_.contains(wrapper); }
  bool is_spent() const { return steps_ > kMaxStepsInAll; }

 private:
  class Walk;

  /// What is known of a function that may be followed although it opens nothing.
  struct Helper {
    Address size = 0;
    bool is_getter = false;
  };

  const DeadEnds& dead_ends_of(Address function, const std::set<Address>& wrappers);

  Program& program_;
  Instructions instructions_;
  std::unordered_map<Address, Address> destinations_;
  /// Nothing for an address that begins no small function.
  std::unordered_map<Address, std::optional<Helper>> helpers_;
  /// By a function and the number of wrappers, which only grows.
  std::map<std::pair<Address, std::size_t>, DeadEnds> dead_ends_;
  /// They take the address of dlopen or of a wrapper, so any of their calls may be one of it.
  std::set<Address> address_takers_;
  std::set<Address> entered_;
  /// By a wrapper and the hash of what it was given: the open calls of the function that did so first.
  std::map<std::pair<Address, std::size_t>, std::vector<DlopenCall>> followed_;
  std::size_t steps_ = 0;
};

}  // namespace elfcheck::machine_code
