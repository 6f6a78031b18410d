#include "python/evaluate/flow.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace elfcheck::python {

void Flow::bind(Namespace& space, std::string_view name, std::optional<Value> value) {
  if (is_conditional(space)) {
    const Value* old = space.names.find(name);
    if (journal != nullptr) {
      journal->push_back({&space, name, old != nullptr ? std::optional(*old) : std::nullopt});
    }
    if (old != nullptr && (frame->partly_left_loop || (frame->partly_returned && &space != frame->locals))) {
      value = value ? heap_.either_of(*old, *value) : *old;
    }
  }
  space.names.set(name, value);
}

Flow::Branch Flow::run_branch(const Code& code) {
  const std::size_t returns = frame->returns;
  const std::size_t loop_exits = frame->loop_exits;
  std::vector<Write> overwritten;
  {
    const Scoped own_journal(journal, &overwritten);
    const Scoped conditional(conditional_since, heap_.tick());
    const Scoped branches(open_branches, open_branches + 1);
    is_alive = true;
    code();
  }
  Branch branch{is_alive, frame->returns != returns, frame->loop_exits != loop_exits};
  budget_.spend(overwritten.size());
  std::set<std::pair<const Namespace*, std::string_view>> seen;
  for (auto write = overwritten.rbegin(); write != overwritten.rend(); ++write) {
    if (const Value* last = write->space->names.find(write->name);
        seen.emplace(write->space, write->name).second) {
      branch.writes.push_back(
          {write->space, write->name, last != nullptr ? std::optional(*last) : std::nullopt});
    }
    write->space->names.set(write->name, write->value);
  }
  return branch;
}

void Flow::either(const Code& first, const Code& second) {
  const std::array branches{run_branch(first), run_branch(second)};
  is_alive = branches[0].is_alive || branches[1].is_alive;
  // What a branch that only raises has bound is of no consequence, nor are the locals of one that returns.
  const auto counts = [&](const Branch& branch, const Namespace* space) {
    return branch.is_alive || branch.left_loop || (branch.returned && space != frame->locals) || !is_alive;
  };
  std::map<std::pair<const Namespace*, std::string_view>, std::array<const Write*, 2>> written;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const Write& write : branches.at(side).writes) {
      written[{write.space, write.name}].at(side) = &write;
    }
  }
  for (std::size_t side = 0; side < 2; ++side) {
    for (auto write = branches.at(side).writes.rbegin(); write != branches.at(side).writes.rend(); ++write) {
      const Write* twin = written.at({write->space, write->name}).at(1 - side);
      const bool other_counts = counts(branches.at(1 - side), write->space);
      if (!counts(branches.at(side), write->space) || (side == 1 && twin != nullptr && other_counts)) {
        continue;
      }
      const Value* old = write->space->names.find(write->name);
      const std::optional<Value> other = !other_counts     ? std::nullopt
                                         : twin != nullptr ? twin->value
                                         : old != nullptr  ? std::optional(*old)
                                                           : std::nullopt;
      bind(*write->space, write->name,
           write->value && other ? merged(*write->value, *other)
           : write->value        ? write->value
                                 : other);
    }
  }
  for (const Branch& branch : branches) {
    if (is_alive && (branch.returned || branch.left_loop)) {
      frame->partly_returned = frame->partly_returned || branch.returned;
      frame->partly_left_loop = frame->partly_left_loop || branch.left_loop;
      conditional_since = heap_.tick();
    }
  }
}

void Flow::branch_on(Truth truth, const Code& if_true, const Code& if_false, Unknown* reason) {
  if (!is_alive) {
    return;
  }
  if (truth) {
    (*truth ? if_true : if_false)();
  } else {
    const bool is_skipped = reason != nullptr && reason->cause == gaps::Cause::skipped_call;
    const Scoped count(skipped_conditions_, skipped_conditions_ + (is_skipped ? 1 : 0));
    const Scoped condition(condition_, reason);
    either(if_true, if_false);
  }
}

void Flow::insert(Sequence& sequence, std::size_t index, Value item) {
  index = std::min(index, sequence.items.size());
  if (is_conditional(sequence) || sequence.items.size() >= Heap::kMaxItems) {
    sequence.doubt_from(index);
  } else if (sequence.sure && index < *sequence.sure) {
    ++*sequence.sure;
  }
  if (sequence.items.size() < Heap::kMaxItems) {
    budget_.spend((sequence.items.size() - index) / 16);
    sequence.items.insert(sequence.items.begin() + static_cast<std::ptrdiff_t>(index), item);
  }
}

Value Flow::merged(Value first, Value second) {
  Value value = heap_.either_of(first, second);
  return value == nullptr && value.reason() == nullptr ? condition_ : value;
}

void Flow::raise(Value exception, std::vector<FailureId> causes) {
  // Beyond a few, more of what may be raised tells nothing new.
  constexpr std::size_t kMaxRaised = 256;
  if (is_alive && (raised.size() < kMaxRaised || !causes.empty())) {
    if (exception != nullptr && !causes.empty()) {
      causes_of_[exception.get()] = causes;
    }
    raised.push_back({exception, std::move(causes)});
  }
  is_alive = false;
}

std::vector<Raised> Flow::take_raised(std::size_t from) {
  const auto first = raised.begin() + static_cast<std::ptrdiff_t>(from);
  std::vector<Raised> taken(std::make_move_iterator(first), std::make_move_iterator(raised.end()));
  raised.erase(first, raised.end());
  return taken;
}

bool Flow::has_caused_exception(std::size_t from) const {
  return std::any_of(raised.begin() + static_cast<std::ptrdiff_t>(std::min(from, raised.size())),
                     raised.end(), [](const Raised& each) { return !each.causes.empty(); });
}

std::vector<FailureId> Flow::causes_of(Value exception) const {
  const auto known = causes_of_.find(exception.get());
  return known != causes_of_.end() ? known->second : std::vector<FailureId>();
}

Site Flow::site() const {
  const std::string_view package = current_package();
  const Frame* best = nullptr;
  for (const Frame* each = frame; each != nullptr; each = each->caller) {
    if (each->unit->origin == Unit::Origin::package && each->unit->source != nullptr) {
      if (top_of(each->unit->globals->name) == package) {
        return {each->unit->source->path, each->line};
      }
      best = best == nullptr ? each : best;
    }
  }
  return best == nullptr ? Site() : Site{best->unit->source->path, best->line};
}

std::string_view Flow::current_package() const {
  for (const Frame* each = frame; each != nullptr; each = each->caller) {
    if (each->locals == each->unit->globals && each->unit->origin == Unit::Origin::package) {
      return top_of(each->locals->name);
    }
  }
  return {};
}

Namespace* Flow::current_globals() const {
  const Frame* each = frame;
  for (; each->caller != nullptr && each->unit->origin == Unit::Origin::model; each = each->caller) {
  }
  return each->unit->globals;
}

const Frame* Flow::package_frame() const {
  const Frame* each = frame;
  while (each != nullptr && each->unit->origin == Unit::Origin::model) {
    each = each->caller;
  }
  return each != nullptr && each->unit->origin == Unit::Origin::package && each->unit->source != nullptr
             ? each
             : nullptr;
}

bool Flow::is_being_imported(const Namespace& module) const {
  for (const Frame* each = frame; each != nullptr; each = each->caller) {
    if (each->locals == &module) {
      return true;
    }
  }
  return false;
}

}  // namespace elfcheck::python
