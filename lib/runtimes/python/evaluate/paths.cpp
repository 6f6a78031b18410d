// Branches, bindings and the budget of steps.
#include <algorithm>
#include <set>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

// Of statements, expressions, calls and imports within one another. It keeps to a small part of the stack.
constexpr std::size_t kMaxNesting = 900;

}  // namespace

bool Interpreter::take_step() {
  if (++steps_ <= kMaxSteps && depth_ < kMaxNesting) {
    return is_alive_;
  }
  if (steps_ <= kMaxSteps) {
    if (!std::exchange(has_nested_too_deeply_, true)) {
      give_up(gaps::Reason::nesting_limit);
    }
  } else if (!std::exchange(is_spent_, true)) {
    give_up(gaps::Reason::step_limit);
  }
  return false;
}

bool Interpreter::is_idle_too_long() const { return steps_ > kMaxSteps || steps_ - busy_at_ > kMaxIdleSteps; }

void Interpreter::note_success() {
  ++successes_;
  busy_at_ = steps_;
}

void Interpreter::give_up(gaps::Reason reason, std::string detail) {
  Site where = site();
  const bool ends_evaluation = reason == gaps::Reason::step_limit || reason == gaps::Reason::nesting_limit;
  host_.give_up({reason, std::move(where.file), where.line, std::move(detail), ends_evaluation});
}

Site Interpreter::site() const {
  const std::string_view package = current_package();
  const Frame* best = nullptr;
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->unit->origin == Unit::Origin::package && frame->unit->source != nullptr) {
      if (top_of(frame->unit->globals->name) == package) {
        return {frame->unit->source->path, frame->line};
      }
      best = best == nullptr ? frame : best;
    }
  }
  return best == nullptr ? Site() : Site{best->unit->source->path, best->line};
}

std::string_view Interpreter::keep(std::string_view text) {
  constexpr std::size_t kBytesPerStep = 16;
  spend(text.size() / kBytesPerStep);
  char* copy = static_cast<char*>(memory_.allocate(text.size() + 1, 1));
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

Value Interpreter::text(std::string_view text, Kind kind, bool is_partial) {
  return text.size() > kMaxTextSize || steps_ > kMaxSteps ? nullptr
                                                          : make<Text>(kind, keep(text), is_partial);
}

Value Interpreter::conceal(Value value, Moment since) {
  const auto conceal_text = [&](Value item) {
    if (Text* made = as<Text>(item); made != nullptr && made->born > since && made->shown == nullptr) {
      made->shown = make<Text>(made->kind, "…", true);
    }
  };
  conceal_text(value);
  if (const Sequence* made = as<Sequence>(value); made != nullptr && made->born > since) {
    std::ranges::for_each(made->items, conceal_text);
  }
  return value;
}

bool Interpreter::is_concealed(Value value) {
  const Text* text = as<Text>(value);
  return text != nullptr && text->shown != nullptr;
}

Sequence* Interpreter::sequence(Kind kind, const Values& items) {
  const std::size_t count = steps_ > kMaxSteps ? 0 : std::min(items.size(), kMaxItems);
  spend(count);
  return make<Sequence>(
      kind,
      std::pmr::vector<Value>(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count), &memory_),
      count < items.size() ? std::optional(count) : std::nullopt);
}

Value Interpreter::texts(const std::vector<std::string>& texts) {
  Values items;
  std::ranges::transform(texts, std::back_inserter(items),
                         [&](const std::string& each) { return text(each); });
  return sequence(Kind::list, items);
}

Dict* Interpreter::dict() {
  return make<Dict>(Kind::dict, std::pmr::vector<std::pair<Value, Value>>(&memory_));
}

Namespace* Interpreter::space(Kind kind, std::string_view name, Namespace* outer) {
  constexpr std::size_t kStepsForItsMemory = 8;
  spend(kStepsForItsMemory);
  return make<Namespace>(kind, Bindings(&memory_), false, name, outer);
}

void Interpreter::bind(Namespace& space, std::string_view name, std::optional<Value> value) {
  if (is_in_doubt(space)) {
    const Value* old = space.names.find(name);
    if (journal_ != nullptr) {
      journal_->push_back({&space, name, old != nullptr ? std::optional(*old) : std::nullopt});
    }
    if (old != nullptr &&
        (frame_->partly_left_loop || (frame_->partly_returned && &space != frame_->locals))) {
      value = value ? either_of(*old, *value) : *old;
    }
  }
  space.names.set(name, value);
}

Interpreter::Branch Interpreter::run_branch(const Code& code) {
  const std::size_t returns = frame_->returns;
  const std::size_t loop_exits = frame_->loop_exits;
  std::vector<Write> overwritten;
  {
    const Scoped journal(journal_, &overwritten);
    const Scoped doubt(doubt_since_, ++now_);
    const Scoped doubts(doubts_, doubts_ + 1);
    is_alive_ = true;
    code();
  }
  Branch branch{is_alive_, frame_->returns != returns, frame_->loop_exits != loop_exits};
  spend(overwritten.size());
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

void Interpreter::either(const Code& first, const Code& second) {
  const std::array branches{run_branch(first), run_branch(second)};
  is_alive_ = branches[0].is_alive || branches[1].is_alive;
  // What a branch that only raises has bound is of no consequence, nor are the locals of one that returns.
  const auto counts = [&](const Branch& branch, const Namespace* space) {
    return branch.is_alive || branch.left_loop || (branch.returned && space != frame_->locals) || !is_alive_;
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
           write->value && other ? either_of(*write->value, *other)
           : write->value        ? write->value
                                 : other);
    }
  }
  for (const Branch& branch : branches) {
    if (is_alive_ && (branch.returned || branch.left_loop)) {
      frame_->partly_returned = frame_->partly_returned || branch.returned;
      frame_->partly_left_loop = frame_->partly_left_loop || branch.left_loop;
      doubt_since_ = ++now_;
    }
  }
}

void Interpreter::branch_on(Truth truth, const Code& if_true, const Code& if_false) {
  if (!is_alive_) {
    return;
  }
  if (truth) {
    (*truth ? if_true : if_false)();
  } else {
    either(if_true, if_false);
  }
}

void Interpreter::forget_contents(Value value) {
  if (Sequence* sequence = as<Sequence>(value); sequence != nullptr && sequence->kind != Kind::tuple) {
    sequence->doubt_from(sequence->items.size());
  } else if (Dict* dict = as<Dict>(value)) {
    dict->is_exact = false;
  } else if (const NamesView* view = as<NamesView>(value)) {
    view->space->is_open = true;
  } else if (Namespace* instance = is(value, Kind::instance) ? as<Namespace>(value) : nullptr) {
    // What a model stands for keeps its meaning, as a library that ctypes has opened does.
    instance->is_open = instance->is_open || (instance->outer != nullptr &&
                                              instance->outer->unit->origin == Unit::Origin::package);
  }
}

void Interpreter::insert(Sequence& sequence, std::size_t index, Value item) {
  index = std::min(index, sequence.items.size());
  if (is_in_doubt(sequence) || sequence.items.size() >= kMaxItems) {
    sequence.doubt_from(index);
  } else if (sequence.sure && index < *sequence.sure) {
    ++*sequence.sure;
  }
  if (sequence.items.size() < kMaxItems) {
    spend((sequence.items.size() - index) / 16);
    sequence.items.insert(sequence.items.begin() + static_cast<std::ptrdiff_t>(index), item);
  }
}

}  // namespace elfcheck::python
