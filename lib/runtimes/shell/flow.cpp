// The flow of control.
#include <utility>

#include "shell/interpreter.hpp"
#include "shell/patterns.hpp"

namespace elfcheck::shell {

void Interpreter::leave_for(State& destination) {
  escapes_ += state_.is_fallback ? 0 : 1;
  spend_on_state();
  destination.merge(state_);
  state_.is_alive = false;
}

void Interpreter::close_streams(std::size_t inputs, std::size_t outputs) {
  state_.inputs.resize(inputs);
  state_.outputs.resize(outputs);
}

void Interpreter::branch(Status condition, const Action& if_true, const Action& if_false) {
  if (!state_.is_alive) {
    return;
  }
  if (condition >= 0) {
    (condition == 0 ? if_true : if_false)();
    return;
  }
  spend_on_state();
  const int doubts = state_.doubts;
  const std::size_t escapes = escapes_;
  state_.doubts += condition == kUnknownStatus ? 1 : 0;
  State other = state_;
  other.is_fallback = other.is_fallback || condition == kPresumedSuccess;
  state_.status = 0;
  if_true();
  std::swap(state_, other);
  state_.status = kSomeFailure;
  if_false();
  other.merge(std::move(state_));
  state_ = std::move(other);
  // A way that ends in failure starts nothing, so what follows is no less certain for it.
  if (escapes_ == escapes) {
    state_.doubts = doubts;
  }
}

void Interpreter::run_tested(const Node& node) {
  ++tests_;
  run(node);
  --tests_;
}

Status Interpreter::run_condition(const Node& node) {
  ++conditions_;
  run_tested(node);
  --conditions_;
  return state_.status == kPresumedSuccess ? kUnknownStatus : state_.status;
}

void Interpreter::run_chain(const Node& node) {
  // Each link goes on from the ways that reach it, so that `probe && export X=1 && exec app` is exact.
  const int doubts = state_.doubts;
  const std::size_t escapes = escapes_;
  const bool is_fallback = state_.is_fallback;
  State succeeded;
  State failed;
  run_tested(node.parts[0]);
  for (std::size_t i = 1; i < node.parts.size(); ++i) {
    const bool needs_success = node.operators[i - 1] == "&&";
    const auto wait = [&] { leave_for(needs_success ? failed : succeeded); };
    const std::size_t before = escapes_;
    branch(state_.status, needs_success ? Action([] {}) : wait, needs_success ? Action(wait) : [] {});
    escapes_ = before;
    state_.merge(std::exchange(needs_success ? succeeded : failed, {}));
    const int has_other_way = failed.is_alive ? 1 : 0;
    other_ways_ += has_other_way;
    if (i + 1 < node.parts.size()) {
      run_tested(node.parts[i]);
    } else {
      run(node.parts[i]);
    }
    other_ways_ -= has_other_way;
  }
  // If success leads only to a stop, then the script counts on the failure.
  if (!state_.is_alive && !succeeded.is_alive && escapes_ == escapes) {
    failed.is_fallback = is_fallback;
  }
  const bool allows_for_failure = failed.is_alive;
  state_.merge(std::move(succeeded));
  state_.merge(std::move(failed));
  state_.status = allows_for_failure && state_.status == kPresumedSuccess ? kUnknownStatus : state_.status;
  if (escapes_ == escapes) {
    state_.doubts = doubts;
  }
}

void Interpreter::run_choice(const Node& node, std::size_t first) {
  if (first >= node.parts.size()) {
    state_.status = 0;
  } else if (first + 1 == node.parts.size()) {
    run(node.parts[first]);
  } else if (spend(0)) {
    ++depth_;
    branch(
        run_condition(node.parts[first]), [&] { run(node.parts[first + 1]); },
        [&] { run_choice(node, first + 2); });
    --depth_;
  }
}

void Interpreter::run_case(const Node& node, const std::string& value, std::size_t index) {
  for (bool falls_through = true; falls_through && index < node.parts.size(); ++index) {
    state_.status = node.parts[index].parts.empty() ? 0 : state_.status;
    run(node.parts[index]);
    falls_through = node.parts[index].operators[0] == ";&";
  }
  if (node.parts[index - 1].operators[0] == ";;&") {
    run_cases(node, value, index);
  }
}

void Interpreter::run_cases(const Node& node, const std::string& value, std::size_t first) {
  for (std::size_t index = first; index < node.parts.size() && state_.is_alive; ++index) {
    Truth is_chosen = false;
    for (const Word& written : node.parts[index].words) {
      const std::string pattern = is_chosen == true ? "*" : expand_pattern(written);
      const Truth found =
          spend(value.size() * (1 + pattern.size() / 16)) ? matches(pattern, value, dialect()) : false;
      is_chosen = found == false ? is_chosen : found;
    }
    if (is_chosen != false) {
      ++depth_;
      branch(
          status_of(is_chosen), [&] { run_case(node, value, index); },
          [&] { run_cases(node, value, index + 1); });
      --depth_;
      return;
    }
  }
  state_.status = 0;
}

void Interpreter::run_loop(const std::function<Status()>& enter, const Node& body,
                           const std::function<bool()>& is_counted) {
  constexpr std::size_t kMaxExactRounds = 1000;
  const int doubts = state_.doubts;
  const std::size_t endings = endings_;
  const std::size_t inputs = state_.inputs.size();
  const std::size_t outputs = state_.outputs.size();
  const std::size_t commands = outcome_.commands.size();
  Loop loop;
  loops_.push_back(&loop);
  State seen;
  Status last = 0;
  for (std::size_t round = 0; state_.is_alive && spend(0); ++round) {
    // Once the number of rounds is not known, their states are merged until another round adds nothing.
    if (!is_counted() && (loop.broken.is_alive || round > kMaxExactRounds ||
                          outcome_.commands.size() - commands > kMaxExactRounds / 10)) {
      spend_on_state();
      const State before = seen;
      state_.doubts = std::min(state_.doubts, doubts + 1);
      state_.cause = {};
      seen.merge(state_);
      state_ = seen;
      if (seen == before) {
        state_.is_alive = false;
        break;
      }
    }
    branch(
        enter(), [] {},
        [&] {
          state_.status = last;
          leave_for(loop.broken);
        });
    run(body);
    state_.merge(std::exchange(loop.continued, {}));
    close_streams(inputs, outputs);
    last = state_.status;
  }
  loops_.pop_back();
  state_.merge(std::move(loop.broken));
  close_streams(inputs, outputs);
  if (endings_ == endings && (returned_ == nullptr || !returned_->is_alive)) {
    state_.doubts = doubts;
  }
}

void Interpreter::run_for_each(const Node& node) {
  const Words values = expand(std::span(node.words).subspan(1));
  std::size_t next = 0;
  const auto is_at_unknown = [&] { return next < values.size() && !is_known(values[next]); };
  const auto enter = [&] {
    if (next == values.size()) {
      return 1;
    }
    // A word that is not known may be any number of words, and so stands for all that follow it too.
    if (is_at_unknown()) {
      assign(std::string(plain_text(node.words[0])), unknown());
      return kUnknownStatus;
    }
    assign(std::string(plain_text(node.words[0])), values[next++]);
    return 0;
  };
  run_loop(enter, node.parts[0], [&] { return !is_at_unknown(); });
}

void Interpreter::run_counting(const Node& node) {
  bool is_first = true;
  const auto enter = [&] {
    calculate(expand_whole(node.words[std::exchange(is_first, false) ? 0 : 2]));
    const std::string condition = expand_whole(node.words[1]);
    const std::optional<std::int64_t> value = trim(condition).empty() ? 1 : calculate(condition);
    return status_of(value ? Truth(*value != 0) : std::nullopt);
  };
  run_loop(enter, node.parts[0], [] { return false; });
}

std::string Interpreter::run_apart(const Node& node, std::optional<std::string> input) {
  spend_on_state();
  State outer = state_;
  State exited;
  const std::size_t escapes = escapes_;
  auto destinations = std::tuple(std::exchange(exited_, &exited),
                                 std::exchange(returned_, returned_ != nullptr ? &exited : nullptr),
                                 std::exchange(loops_, {}));
  state_.inputs = {input ? *input : outer.inputs.back()};
  state_.outputs = {""};
  run(node);
  state_.merge(std::move(exited));
  std::tie(exited_, returned_, loops_) = std::move(destinations);
  escapes_ = escapes;
  std::swap(state_, outer);
  const State& inner = outer;
  state_.status = inner.is_alive ? inner.status : kUnknownStatus;
  state_.cause = inner.cause;
  state_.written = inner.written;
  state_.may_have_changed_files = inner.may_have_changed_files;
  state_.may_have_installed = inner.may_have_installed;
  if (!input) {
    state_.inputs.back() = inner.inputs[0];
  }
  return inner.outputs[0];
}

std::string Interpreter::substitute(const Node& node) {
  const Status status = state_.status;
  const std::set<std::string> options = state_.options;
  if (is_bash() && !setting_.traits.is_posix && !is_on("inherit_errexit")) {
    state_.options.erase("errexit");
  }
  const int tests = std::exchange(tests_, is_bash() ? tests_ : 0);
  const std::uint32_t line = line_;
  ++substitutions_;
  std::string text = run_apart(node);
  --substitutions_;
  line_ = line;
  tests_ = tests;
  state_.options = options;
  substituted_ = std::exchange(state_.status, status);
  return text;
}

void Interpreter::run_pipeline(const Node& node) {
  std::optional<std::string> text;
  Status worst = 0;
  Stop cause;
  const Status before = state_.status;
  for (const Node& part : node.parts) {
    state_.status = before;
    text = run_apart(part, std::move(text));
    if (state_.status != 0 && (state_.status > 0 || worst == 0 || worst == kPresumedSuccess)) {
      worst = state_.status;
      cause = state_.cause;
    }
  }
  if (is_on("pipefail")) {
    state_.status = worst;
    state_.cause = std::move(cause);
  }
  print(text.value_or(""));
}

void Interpreter::run_returning(const Action& body) {
  const int doubts = state_.doubts;
  const std::size_t endings = endings_;
  const std::size_t escapes = escapes_;
  const std::size_t inputs = state_.inputs.size();
  const std::size_t outputs = state_.outputs.size();
  State returned;
  auto outer = std::tuple(std::exchange(returned_, &returned), std::exchange(loops_, {}));
  body();
  std::tie(returned_, loops_) = std::move(outer);
  const bool may_fail = state_.is_alive && state_.status > 0;
  state_.merge(std::move(returned));
  state_.status = may_fail && state_.status == kPresumedSuccess ? kUnknownStatus : state_.status;
  close_streams(inputs, outputs);
  if (endings_ == endings) {
    state_.doubts = doubts;
    escapes_ = escapes;
  }
}

void Interpreter::call(const Function& function, Words arguments) {
  Words outer = std::exchange(state_.arguments, std::move(arguments));
  const std::size_t frames = state_.hidden.size();
  auto place = std::tuple(std::exchange(file_, function.file), script_path_, line_);
  script_path_ = file_.empty() || file_ == std::get<0>(place) ? script_path_ : view_.tidy(file_);
  state_.hidden.emplace_back();
  run_returning([&] { run(*function.body); });
  for (; state_.is_alive && state_.hidden.size() > frames; state_.hidden.pop_back()) {
    for (auto& [name, variable] : state_.hidden.back()) {
      variable ? void(state_.variables[name] = *std::move(variable)) : void(state_.variables.erase(name));
    }
  }
  std::tie(file_, script_path_, line_) = std::move(place);
  state_.arguments = std::move(outer);
}

void Interpreter::run_plain(const Node& node) {
  using Kind = Node::Kind;
  switch (node.kind) {
    case Kind::simple:
      return run_simple(node);
    case Kind::list:
      std::ranges::for_each(node.parts, [&](const Node& part) { run(part); });
      return;
    case Kind::chain:
      return run_chain(node);
    case Kind::pipeline:
      return run_pipeline(node);
    case Kind::subshell:
      return print(run_apart(node.parts[0]));
    case Kind::background:
      print(run_apart(node.parts[0], ""));
      state_.status = 0;
      return;
    case Kind::negation: {
      const Status status = run_condition(node.parts[0]);
      state_.status = status < 0 ? status : status_of(status != 0);
      return;
    }
    case Kind::choice:
      return run_choice(node, 0);
    case Kind::for_each:
      return run_for_each(node);
    case Kind::counting:
      return run_counting(node);
    case Kind::while_loop:
    case Kind::until_loop:
      return run_loop(
          [&] {
            const Status status = run_condition(node.parts[0]);
            return status < 0 || node.kind == Kind::while_loop ? status : status_of(status != 0);
          },
          node.parts[1], [] { return false; });
    case Kind::cases:
      return run_cases(node, expand_whole(with_home(node.words[0], false)), 0);
    case Kind::function:
      // The script's tree is kept until the end, so the body is only pointed to.
      state_.functions[std::string(plain_text(node.words[0]))] = {node.parts.data(), file_};
      if (is_bash() && is_on("allexport")) {
        export_function(std::string(plain_text(node.words[0])));
      }
      state_.status = 0;
      return;
    case Kind::extended_test:
      state_.status = test_extended(node);
      return;
    case Kind::arithmetic: {
      const std::optional<std::int64_t> value = calculate(expand_whole(node.words[0]));
      state_.status = status_of(value ? Truth(*value != 0) : std::nullopt);
      return;
    }
  }
}

void Interpreter::run(const Node& node) {
  using Kind = Node::Kind;
  if (!state_.is_alive || !spend(0)) {
    return;
  }
  ++depth_;
  line_ = node.kind == Kind::list ? line_ : evaluated_at_.value_or(node.line);
  // A simple command has its words expanded first.
  if (node.redirections.empty() || node.kind == Kind::simple) {
    run_plain(node);
  } else {
    run_redirected(node, [&] { run_plain(node); });
  }
  if (has(std::vector{Kind::simple, Kind::pipeline, Kind::subshell, Kind::extended_test, Kind::arithmetic},
          node.kind)) {
    exit_if_failed();
  }
  --depth_;
}

}  // namespace elfcheck::shell
