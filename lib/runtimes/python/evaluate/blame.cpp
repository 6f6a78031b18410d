#include "python/evaluate/blame.hpp"

#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

/// The same target, if every load worked.
class Optimist final : public Host {
 public:
  explicit Optimist(Host& real) : real_(real) {}

  std::vector<std::string> look(Look what, const std::string& path) override {
    return real_.look(what, path);
  }
  std::optional<std::string> variable(const std::string& name) override { return real_.variable(name); }
  void set_variable(const std::string& /*name*/, const std::string& /*value*/) override {}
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

Blame::Blame(Interpreter& python) : python_(python), flow_(python.flow()), budget_(python.budget()) {}

Blame::~Blame() = default;

void Blame::remember_failure(FailureId failure, bool is_extension) {
  failures_.push_back({failure, python_.tick(), flow_.current_package(), is_extension, flow_.site().line});
}

void Blame::note_opened_library(Handle library) {
  // Opening the same one again is no progress, and would renew the budgets for ever.
  if (opened_libraries_.insert(library).second) {
    budget_.note_progress();
  }
  // Those that the same line tried before it, or that it is the fallback of, were only other names for it.
  const std::uint32_t line = failures_.empty() ? 0 : flow_.site().line;
  std::erase_if(failures_, [&](const PendingFailure& failure) {
    return !failure.is_extension && failure.moment > flow_.module_began &&
           (failure.line == line ||
            (!flow_.handling.empty() && has(flow_.handling.back().causes, failure.id)));
  });
}

void Blame::note_skipped_bindings(const Node* code) {
  for (const Node* child : code != nullptr ? code->children : std::span<const Node* const>()) {
    if (child != nullptr &&
        (child->kind == Syntax::alias || (child->kind == Syntax::name && code->kind == Syntax::assign &&
                                          child != ast::Assign(*code).value))) {
      skipped_bindings_.insert(child->text.substr(0, child->text.find('.')));
    }
    if (child != nullptr && child->kind == Syntax::alias && ast::Alias(*child).as_name != nullptr) {
      skipped_bindings_.insert(ast::Alias(*child).bound_name());
    }
    budget_.spend(1);
    note_skipped_bindings(child);
  }
}

void Blame::note_caught(const std::vector<FailureId>& causes) {
  for (PendingFailure& failure : failures_) {
    failure.package = has(causes, failure.id) ? flow_.current_package() : failure.package;
  }
}

/// When the code of the frame's package was entered from another's.
Moment Blame::outermost_call_of(const Frame* frame) {
  const std::string_view package = top_of(frame->unit->globals->name);
  for (; frame->caller != nullptr && top_of(frame->caller->unit->globals->name) == package;
       frame = frame->caller) {
  }
  return frame->locals->born;
}

/// A line that is reached even if every load works owes nothing to a load. It comes of our own mistake.
bool Blame::is_reached_anyway(const Frame& raising) {
  if (!optimistic_run_) {
    optimist_ = std::make_unique<Optimist>(python_.host());
    optimistic_run_ = std::make_unique<Interpreter>(python_.modules(), *optimist_);
    optimistic_run_->blame().is_optimistic_ = true;
  }
  std::vector<std::string> running;
  for (const Frame* frame = flow_.frame; frame != nullptr; frame = frame->caller) {
    if (frame->locals == frame->unit->globals && top_of(frame->locals->name) == flow_.current_package()) {
      running.emplace(running.begin(), frame->locals->name);
    }
  }
  std::ranges::for_each(running,
                        [&](const std::string& module) { optimistic_run_->import_if_there(module); });
  return optimistic_run_->blame().raising_lines_.contains({raising.unit->source, raising.line});
}

// A package that tries several libraries raises its own exception later, with no link to theirs. So the
// package's failures are blamed, unless an unknown condition has been met since, which may be the real cause.
std::vector<FailureId> Blame::likely_causes(bool is_explicit) {
  std::vector<FailureId> causes;
  const Frame* frame = flow_.frame;
  // What a model raises, it raises for the code that called it.
  for (; frame->unit->origin == Unit::Origin::model && frame->caller != nullptr; frame = frame->caller) {
  }
  if (is_optimistic_ && flow_.conditional_since == 0) {
    raising_lines_.emplace(frame->unit->source, frame->line);
  }
  if (frame->unit->origin != Unit::Origin::package || is_optimistic_) {
    return causes;
  }
  const std::string_view package = flow_.current_package();
  bool has_own_failure = false;
  budget_.spend(failures_.size() / 8);
  for (auto failure = failures_.rbegin(); failure != failures_.rend(); ++failure) {
    const bool is_modules_own = failure->moment > flow_.module_began;
    // Another package's code knows of the failure only if it was there when that happened.
    if (failure->moment > flow_.conditional_since && failure->package == package &&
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
