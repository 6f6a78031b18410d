#include "machine_code/explorer.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "machine_code/library_calls.hpp"
#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

using Kind = Operation::Kind;

constexpr std::size_t kMaxVisits = 48;
constexpr std::size_t kMaxDepth = 6;
constexpr std::size_t kMaxWaiting = 1024;
constexpr Address kMaxHelperSize = 600;
constexpr Address kMaxGetterSize = 32;
constexpr Address kMaxRunUp = 8192;

Value calculate(Kind kind, Value left, Value right) {
  if (kind == Kind::add) {
    return Machine::sum(left, right);
  }
  if (!left.is_known() || !right.is_known()) {
    return unknown_from(left, right);
  }
  switch (kind) {
    case Kind::subtract:
      return known(left.bits - right.bits);
    case Kind::bit_and:
      return known(left.bits & right.bits);
    case Kind::bit_or:
      return known(left.bits | right.bits);
    case Kind::bit_xor:
      return known(left.bits ^ right.bits);
    default:
      return known(kind == Kind::shift_left ? left.bits << right.bits % 64 : left.bits >> right.bits % 64);
  }
}

void apply(Machine& machine, const Operation& operation) {
  if (operation.kind == Kind::compare) {
    machine.compare(operation.left, operation.right, operation.condition);
  } else {
    const Value left = machine.read(operation.left);
    machine.write(operation.to, operation.kind == Kind::move
                                    ? left
                                    : calculate(operation.kind, left, machine.read(operation.right)));
  }
}

/// Empty unless some of it is known, and it could be a file's name.
std::string name_from(std::string_view text) {
  std::string name;
  for (const char c : text) {
    const bool is_gap = c == kGap || c == kCallersGap;
    if (!is_gap && (c < ' ' || c == '*')) {
      return {};
    }
    name += !is_gap ? std::string{c} : name.ends_with('*') ? "" : "*";
  }
  return name.find_first_not_of("*/.") == std::string::npos ? "" : name;
}

bool is_transfer(const Instruction& instruction) {
  return !instruction.operations.empty() && instruction.operations.back().kind >= Kind::jump;
}

/// Directly, or as the first member of an object such as std::string.
bool is_given_text(const Machine& machine) {
  constexpr std::size_t kArguments = 4;
  for (std::size_t i = 0; i < kArguments; ++i) {
    for (const Value value : {machine.argument(i), machine.load(machine.argument(i), 8)}) {
      if (value.is_known() && name_from(machine.string_at(value)).size() > 1) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

class Explorer::Walk {
 public:
  Walk(Explorer& explorer, Span function, const std::set<Address>& wrappers)
      : explorer_(explorer),
        program_(explorer.program_),
        convention_(explorer.instructions_.convention()),
        function_(function),
        wrappers_(wrappers) {}

  Result through(const std::vector<Address>& sites) && {
    const std::vector<Address> calls = survey(sites);
    if (!std::ranges::all_of(calls, [&](Address call) { return is_transfer(decode(call)); })) {
      explorer_.address_takers_.insert(function_.begin);
    }
    if (!calls.empty()) {
      run_from(function_.begin, true);
    }
    // A table of jumps or the budget may have kept the walk from some.
    for (const Address call : calls) {
      for (const Address start : {region_of_[call], block_of_[call]}) {
        if (!reached_.contains(call)) {
          run_from(start, false);
        }
      }
    }
    return std::move(*this).finish();
  }

  bool passes_text(const std::vector<Address>& sites, Address callee) && {
    watched_ = callee;
    // Arguments are set up just before their call.
    for (const Address call : survey(sites)) {
      run_from(block_of_[call], false);
    }
    return has_passed_text_;
  }

  Result from_start() && {
    run_from(function_.begin, true);
    return std::move(*this).finish();
  }

 private:
  struct Path {
    Address at = 0;
    /// Within the instruction.
    std::size_t operation = 0;
    Machine machine;
    std::vector<Address> returns;
    /// Of the function or wrapper that it has entered last. The path ends when that returns.
    const DeadEnds* dead_ends = nullptr;

    /// A helper is followed for its result, and not for its calls.
    bool is_in_vain() const {
      return dead_ends != nullptr && (returns.empty() || returns.back() == 0) && dead_ends->holds(at);
    }
  };

  Result finish() && {
    for (const auto& call : first_calls_) {
      explorer_.followed_[call] = result_.open_calls;
    }
    return std::move(result_);
  }

  /// Most callers of a wrapper give it the same, and following it again would tell nothing new.
  bool repeats_earlier_call(const Path& path, Address wrapper) {
    const std::optional<std::size_t> given = path.machine.hash_of_arguments();
    if (!given) {
      return false;
    }
    const auto earlier = explorer_.followed_.find({wrapper, *given});
    if (earlier == explorer_.followed_.end()) {
      first_calls_.emplace(wrapper, *given);
      return false;
    }
    std::ranges::for_each(earlier->second,
                          [&](const DlopenCall& call) { add_once(result_.open_calls, call); });
    return true;
  }

  const Instruction& decode(Address address) {
    ++explorer_.steps_;
    return explorer_.instructions_.at(address);
  }

  /// Gives the instructions that hold the sites.
  std::vector<Address> survey(const std::vector<Address>& sites) {
    std::vector<Address> calls;
    Address region = function_.begin;
    Address block = function_.begin;
    auto site = std::ranges::lower_bound(sites, function_.begin);
    for (Address at = function_.begin, next = 0;
         site != sites.end() && *site < function_.end && program_.is_code(at) && !explorer_.is_spent();
         at = next) {
      // Decoding that starts within an instruction soon falls into step, so a long way can be passed over.
      if (*site - at > 2 * kMaxRunUp) {
        region = block = at = (*site - kMaxRunUp) & ~Address{3};
      }
      const Instruction& instruction = decode(at);
      next = instruction.next;
      if (*site < next) {
        calls.push_back(at);
        region_of_[at] = region;
        block_of_[at] = block;
        site = std::lower_bound(site, sites.end(), next);
      }
      const Operation last = instruction.operations.empty() ? Operation() : instruction.operations.back();
      if (last.kind >= Kind::jump) {
        block = next;
        region = last.kind != Kind::call && last.condition == Condition::always ? next : region;
      }
    }
    return calls;
  }

  void run_from(Address start, bool is_entry) {
    Machine machine(program_, convention_);
    if (!is_entry) {
      machine.return_from_call({}, false);
    }
    waiting_.clear();
    visits_.clear();
    waiting_.push_back({.at = start,
                        .machine = std::move(machine),
                        .dead_ends = is_entry ? &explorer_.dead_ends_of(start, wrappers_) : nullptr});
    const std::size_t limit = explorer_.steps_ + (is_entry ? kMaxSteps : kMaxSteps / 32);
    // Taking turns keeps one long way from using up the steps of all the others.
    for (; !waiting_.empty() && explorer_.steps_ < limit && !explorer_.is_spent(); waiting_.pop_front()) {
      while (explorer_.steps_ < limit && step(waiting_.front())) {
      }
    }
  }

  /// Most are turned away, so it copies a path only to keep it.
  template <typename PathReference>
  void fork(PathReference&& path) {
    if (path.operation == 0 && path.is_in_vain()) {
      return;
    }
    explorer_.steps_ += path.machine.weight() / 16;
    std::size_t place = path.at + path.operation;
    std::ranges::for_each(path.returns, [&](Address each) { place = place * 31 + each; });
    std::vector<std::size_t>& seen = visits_[place];
    if (seen.size() == kMaxVisits || waiting_.size() >= kMaxWaiting) {
      return;
    }
    if (const std::size_t state = path.machine.hash(); !has(seen, state)) {
      seen.push_back(state);
      waiting_.push_back(std::forward<PathReference>(path));
    }
  }

  /// Says whether the path goes on.
  bool step(Path& path) {
    const Instruction& instruction = decode(path.at);
    if (path.returns.empty() && block_of_.contains(path.at)) {
      reached_.insert(path.at);
    }
    while (path.operation < instruction.operations.size()) {
      const Operation& operation = instruction.operations[path.operation++];
      if (operation.kind >= Kind::jump) {
        path.at = instruction.next;
        path.operation = 0;
        return transfer(path, operation) && !path.is_in_vain();
      }
      const std::optional<bool> applies =
          operation.kind == Kind::move ? path.machine.holds(operation.condition) : true;
      if (!applies) {
        fork(path);
      }
      if (applies != false) {
        apply(path.machine, operation);
      }
    }
    path.at = instruction.next;
    path.operation = 0;
    return !path.returns.empty() || function_.holds(path.at);
  }

  /// `path` stands after the instruction.
  bool transfer(Path& path, const Operation& operation) {
    const Value target = path.machine.read(operation.left);
    if (operation.kind == Kind::call) {
      return call(path, target);
    }
    if (operation.kind != Kind::jump) {
      return operation.kind == Kind::leave && leave(path);
    }
    std::optional<bool> is_taken = path.machine.holds(operation.condition);
    if (operation.right.kind != Operand::Kind::unknown) {
      const Value tested = path.machine.read(operation.right);
      is_taken = tested.is_known()
                     ? std::optional((tested.bits == 0) == (operation.condition == Condition::equal))
                     : std::nullopt;
    } else if (!is_taken && split_into_cases(path, operation, target)) {
      return false;
    }
    if (!is_taken) {
      fork(path);
    }
    if (is_taken == false) {
      return true;
    }
    if (jump(path, target)) {
      fork(std::move(path));
    }
    return false;
  }

  /// A check of a range comes before a table, of names or of jumps. Each index is then a path.
  bool split_into_cases(Path& path, const Operation& operation, Value target) {
    const Condition condition = operation.condition;
    const auto bounded = path.machine.bounded();
    if (!bounded || condition < Condition::below || condition > Condition::not_above) {
      return false;
    }
    const bool jumps_if_outside = condition == Condition::above || condition == Condition::not_below;
    const bool has_bound = condition == Condition::above || condition == Condition::not_above;
    const std::uint64_t count = bounded->second + (has_bound ? 1 : 0);
    for (std::uint64_t index = 0; index <= count; ++index) {
      Path one = path;
      if (index < count) {
        one.machine.assume_compared(index);
      }
      if ((index < count) == jumps_if_outside || jump(one, target)) {
        fork(std::move(one));
      }
    }
    return true;
  }

  bool jump(Path& path, Value target) {
    const bool stays = target.is_known() && program_.is_code(target.bits) &&
                       explorer_.destination_of(target.bits) == target.bits;
    if (stays) {
      path.at = target.bits;
      // Beyond the function lie its rarely used parts, and the functions that it ends by calling.
      const bool is_near = !path.returns.empty() || function_.holds(target.bits);
      if (!is_near && !wrappers_.contains(target.bits)) {
        return false;
      }
      if (!function_.holds(target.bits)) {
        explorer_.entered_.insert(target.bits);
      }
      if (!is_near) {
        path.returns.resize(1);
        path.dead_ends = &explorer_.dead_ends_of(target.bits, wrappers_);
      }
      return true;
    }
    if (!target.is_known()) {
      return false;
    }
    // The address to return to is in the way of the arguments on the stack.
    adjust_stack(path, 8);
    path.at = path.returns.empty() ? 0 : path.returns.back();
    if (!path.returns.empty()) {
      path.returns.pop_back();
    }
    return call(path, target) && path.at != 0;
  }

  void adjust_stack(Path& path, std::int64_t by) const {
    if (convention_.pushes_return) {
      apply(path.machine,
            {Kind::add, in_register(convention_.stack), in_register(convention_.stack), number(by)});
    }
  }

  bool leave(Path& path) const {
    if (path.returns.empty() || path.returns.back() == 0) {
      return false;
    }
    adjust_stack(path, 8);
    path.at = path.returns.back();
    path.returns.pop_back();
    return true;
  }

  /// It goes straight to its end, as one does that gives a suffix or a member.
  bool is_getter(Span span) {
    for (Address at = span.begin; span.end - span.begin <= kMaxGetterSize && span.holds(at);) {
      const Instruction& instruction = decode(at);
      if (is_transfer(instruction)) {
        return instruction.operations.back().kind == Kind::leave;
      }
      at = instruction.next;
    }
    return false;
  }

  /// A small function that is given a name, or a place for one, may be what builds a string.
  bool is_helper(const Machine& machine, Address function) {
    const auto [entry, is_new] = explorer_.helpers_.try_emplace(function);
    if (const Span span = is_new ? program_.function_around(function) : Span();
        span.begin == function && span.end - span.begin <= kMaxHelperSize) {
      entry->second = Helper{span.end - span.begin, is_getter(span)};
    }
    const std::optional<Helper>& helper = entry->second;
    const auto is_name = [&](Value value) {
      return value.is_known() && contains(machine.string_at(value), ".so");
    };
    return helper && (helper->is_getter || is_name(machine.argument(0)) || is_name(machine.argument(1)) ||
                      is_name(machine.argument(2)) ||
                      (Machine::is_own_memory(machine.argument(0)) && helper->size <= kMaxHelperSize / 8));
  }

  bool call(Path& path, Value target) {
    const Address function = target.is_known() ? explorer_.destination_of(target.bits) : 0;
    const std::string_view imported = program_.import_at(function);
    if (imported == "dlopen") {
      record(path.machine);
    }
    if (watched_ == function) {
      has_passed_text_ = has_passed_text_ || is_given_text(path.machine);
      return false;
    }
    if (program_.is_code(function) && function != 0 && path.returns.size() < kMaxDepth &&
        (wrappers_.contains(function) || is_helper(path.machine, function))) {
      // Its own paths may all end in what cannot be followed.
      if (wrappers_.contains(function) && path.at != 0) {
        Path past = path;
        past.machine.return_from_call({}, false);
        fork(std::move(past));
      }
      if (wrappers_.contains(function) && repeats_earlier_call(path, function)) {
        return false;
      }
      path.returns.push_back(wrappers_.contains(function) ? 0 : path.at);
      if (wrappers_.contains(function)) {
        path.dead_ends = &explorer_.dead_ends_of(function, wrappers_);
      }
      explorer_.entered_.insert(function);
      path.at = function;
      adjust_stack(path, -8);
      return true;
    }
    call_library(path.machine, imported);
    return !never_returns(imported);
  }

  void record(const Machine& machine) {
    const Value name = machine.argument(0);
    const Value flags = machine.argument(1);
    // That is the program itself.
    if (name.is_known() && name.bits == 0) {
      return;
    }
    const std::string text = machine.string_at(name);
    const bool is_open = contains(text, {&kCallersGap, 1}) || flags.kind == Value::Kind::from_caller;
    add_once(is_open ? result_.open_calls : result_.calls,
             DlopenCall{name_from(text),
                        flags.is_known() ? std::optional(static_cast<int>(flags.bits)) : std::nullopt});
  }

  Explorer& explorer_;
  Program& program_;
  const Convention& convention_;
  Span function_;
  const std::set<Address>& wrappers_;
  /// For each call, where the code before it begins that nothing falls into, and that has no jump.
  std::map<Address, Address> region_of_;
  std::map<Address, Address> block_of_;
  std::deque<Path> waiting_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> visits_;
  std::unordered_set<Address> reached_;
  std::set<std::pair<Address, std::size_t>> first_calls_;
  Result result_;
  std::optional<Address> watched_;
  bool has_passed_text_ = false;
};

Address Explorer::destination_of(Address address) {
  constexpr int kMaxStubLength = 5;
  const auto [entry, is_new] = destinations_.try_emplace(address, address);
  if (!is_new || !program_.is_code(address)) {
    return entry->second;
  }
  // A stub uses only the registers that the convention leaves to the linker, and jumps by way of memory.
  const auto is_linkers = [&](const Operand& to) {
    return to.kind == Operand::Kind::in_register && !program_.is_x86() &&
           (to.base == 16 || to.base == 17 || to.base == kTemporary);
  };
  Machine machine(program_, instructions_.convention());
  Address at = address;
  for (int count = 0; count < kMaxStubLength; ++count, at = instructions_.at(at).next) {
    for (const Operation& operation : instructions_.at(at).operations) {
      if (operation.kind == Kind::jump && operation.left.kind != Operand::Kind::number &&
          machine.read(operation.left).is_known()) {
        return entry->second = machine.read(operation.left).bits;
      }
      if (operation.kind >= Kind::compare || !is_linkers(operation.to)) {
        return address;
      }
      apply(machine, operation);
    }
  }
  return address;
}

const DeadEnds& Explorer::dead_ends_of(Address function, const std::set<Address>& wrappers) {
  const auto [entry, is_new] = dead_ends_.try_emplace({function, wrappers.size()});
  if (!is_new || address_takers_.contains(function)) {
    return entry->second;
  }
  const Machine blank(program_, instructions_.convention());
  const auto classify = [&](const Operand& operand) {
    const Value target = blank.read(operand);
    const Address callee = target.is_known() ? destination_of(target.bits) : 0;
    const std::string_view imported = program_.import_at(callee);
    return imported == "dlopen" || wrappers.contains(callee) ? Callee::wanted
           : never_returns(imported)                         ? Callee::never_returns
                                                             : Callee::returns;
  };
  entry->second = DeadEnds(instructions_, {function, program_.function_around(function).end}, classify);
  steps_ += entry->second.cost();
  return entry->second;
}

Explorer::Result Explorer::explore(Span function, const std::vector<Address>& sites,
                                   const std::set<Address>& wrappers) {
  return Walk(*this, function, wrappers).through(sites);
}

bool Explorer::passes_text(Span function, const std::vector<Address>& sites, Address callee) {
  return Walk(*this, function, {}).passes_text(sites, callee);
}

Explorer::Result Explorer::explore_from_start(Span function, const std::set<Address>& wrappers) {
  return Walk(*this, function, wrappers).from_start();
}

}  // namespace elfcheck::machine_code
