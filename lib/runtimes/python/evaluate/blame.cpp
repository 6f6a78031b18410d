// Which failed loads an exception is blamed on, where the code itself does not link them.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

/// The same target, if every load worked.
class Optimist final : public Host {
 public:
  explicit Optimist(Host& real) : real_(real) {}

  const fs::View& view() const override { return real_.view(); }
  std::optional<std::string> variable(const std::string& name) override { return real_.variable(name); }
  std::string mapped_files() override { return real_.mapped_files(); }
  Answer open(const Load& load, const Site& /*site*/) override {
    return {.handle = handles_.try_emplace(load.name, static_cast<Handle>(handles_.size())).first->second};
  }
  Answer find_symbol(Handle /*library*/, const std::string& /*name*/, const Site& /*site*/) override {
    return {.is_certain = false};
  }
  Answer find_library(const std::string& name, const std::string& /*path*/, const Site& /*site*/) override {
    return {.text = "lib" + name + ".so"};
  }
  FailureId miss_module(const std::string& /*name*/, const std::string& /*file*/,
                        const Site& /*site*/) override {
    return 0;
  }
  std::vector<std::string> files_needed_by(Handle /*library*/) override { return {}; }
  FailureId note_link_error(LinkError /*error*/) override { return 0; }
  Answer begin_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  Answer end_package(const std::string& /*name*/, const Site& /*site*/) override { return {}; }
  void give_up(gaps::Gap /*gap*/) override {}

 private:
  Host& real_;
  StringMap<Handle> handles_;
};

}  // namespace

void Interpreter::remember_failure(FailureId failure, bool is_extension) {
  failures_.push_back({failure, ++now_, current_package(), is_extension, site().line});
}

void Interpreter::note_opened_library(Handle library) {
  // Opening the same one again is no progress, and would renew the budgets for ever.
  if (opened_libraries_.insert(library).second) {
    note_success();
    // The functions that found it may be needed for the next one.
    spend(idle_steps_.size());
    idle_steps_.clear();
  }
  // Those that the same line tried before it, or that it is the fallback of, were only other names for it.
  const std::uint32_t line = failures_.empty() ? 0 : site().line;
  std::erase_if(failures_, [&](const PendingFailure& failure) {
    return !failure.is_extension && failure.moment > module_began_ &&
           (failure.line == line || (!handling_.empty() && has(handling_.back().causes, failure.id)));
  });
}

/// When the code of the frame's package was entered from another's.
Moment Interpreter::outermost_call_of(const Frame* frame) {
  const std::string_view package = top_of(frame->unit->globals->name);
  for (; frame->caller != nullptr && top_of(frame->caller->unit->globals->name) == package;
       frame = frame->caller) {
  }
  return frame->locals->born;
}

/// A line that is reached even if every load works owes nothing to a load. It comes of our own mistake.
bool Interpreter::is_reached_anyway(const Frame& raising) {
  if (!optimistic_run_) {
    optimist_ = std::make_unique<Optimist>(host_);
    optimistic_run_ = std::make_unique<Interpreter>(modules_, *optimist_, only_package_);
    optimistic_run_->is_optimistic_ = true;
  }
  std::vector<std::string> running;
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    if (frame->locals == frame->unit->globals && top_of(frame->locals->name) == current_package()) {
      running.emplace(running.begin(), frame->locals->name);
    }
  }
  std::ranges::for_each(running,
                        [&](const std::string& module) { optimistic_run_->import_if_there(module); });
  return optimistic_run_->raising_lines_.contains({raising.unit->source, raising.line});
}

// A package that tries several libraries raises its own exception later, with no link to theirs. So the
// package's failures are blamed, unless an unknown condition has been met since, which may be the real cause.
std::vector<FailureId> Interpreter::likely_causes(bool is_explicit) {
  std::vector<FailureId> causes;
  const Frame* frame = frame_;
  // What a model raises, it raises for the code that called it.
  for (; frame->unit->origin == Unit::Origin::model && frame->caller != nullptr; frame = frame->caller) {
  }
  if (is_optimistic_ && doubt_since_ == 0) {
    raising_lines_.emplace(frame->unit->source, frame->line);
  }
  if (frame->unit->origin != Unit::Origin::package || is_optimistic_) {
    return causes;
  }
  const std::string_view package = current_package();
  bool has_own_failure = false;
  spend(failures_.size() / 8);
  for (auto failure = failures_.rbegin(); failure != failures_.rend(); ++failure) {
    const bool is_modules_own = failure->moment > module_began_;
    // Another package's code knows of the failure only if it was there when that happened.
    if (failure->moment > doubt_since_ && failure->package == package &&
        (top_of(frame->unit->globals->name) == package || failure->moment > outermost_call_of(frame)) &&
        (is_modules_own || (!has_own_failure && (is_explicit || !failure->is_extension)))) {
      causes.push_back(failure->id);
      has_own_failure = has_own_failure || is_modules_own;
    }
  }
  std::ranges::reverse(causes);
  return causes.empty() || is_reached_anyway(*frame) ? std::vector<FailureId>() : causes;
}

}  // namespace elfcheck::python
