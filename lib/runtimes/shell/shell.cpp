// The start and the end of a script, and the ways in which it fails.
#include "shell/shell.hpp"

#include <utility>

#include "fs/path.hpp"
#include "shell/interpreter.hpp"

namespace elfcheck::shell {
namespace {

// A step counts for some bytes, as a loop may handle none.
constexpr std::size_t kStepCost = 100;
constexpr int kMaxDepth = 200;

std::size_t size_of(const Words& words) {
  std::size_t size = 0;
  std::ranges::for_each(words, [&](const std::string& word) { size += word.size() + kStepCost; });
  return size;
}

}  // namespace

Interpreter::Interpreter(const fs::View& view, const Context& context, Setting setting)
    : view_(view), setting_(std::move(setting)), user_(context.user) {
  state_.is_alive = true;
  state_.arguments = setting_.arguments;
  state_.directory = context.directory;
  state_.options = {"allexport"};
  for (const auto& [name, value] : context.variables) {
    assign(name, value);
  }
  for (const std::string& name : context.uncertain) {
    const std::string known = value_of(context.variables, name);
    assign(name, known + (known.empty() ? "" : ":") + kUnknown);
    state_.is_open = state_.is_open || name.starts_with("BASH_FUNC_");
  }
  for (const Lack& given : setting_.given) {
    // A search path that is not known would leave every load in doubt.
    if (!given.is_file) {
      assign(given.name,
             given.name == "LD_LIBRARY_PATH" || given.name == "LD_PRELOAD" || given.name == "PYTHONPATH"
                 ? ""
                 : unknown());
    }
  }
  state_.options.clear();
  state_.is_directory_known = !has(context.uncertain, "PWD");
  assign("PWD", state_.is_directory_known ? context.directory : unknown());
  assign("IFS", " \t\n");
  assign("OPTIND", "1");
  if (!state_.variables.contains("PATH")) {
    assign("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
  }
}

bool Interpreter::spend(std::size_t bytes) {
  spent_ += bytes + kStepCost;
  if (spent_ >= kMaxWork || depth_ >= kMaxDepth) {
    give_up(gaps::Reason::script_limit);
  }
  return !is_past_limit_;
}

void Interpreter::spend_on_state() {
  std::size_t size = size_of(state_.arguments) + size_of(state_.inputs) + size_of(state_.outputs) +
                     size_of(state_.directory_stack) + state_.functions.size() * kStepCost;
  const auto add = [&](const std::string& name, const Variable& variable) {
    size += name.size() + kStepCost;
    std::ranges::for_each(variable.elements, [&](const auto& each) {
      size += each.first.second.size() + each.second.size() + kStepCost;
    });
  };
  std::ranges::for_each(state_.variables, [&](const auto& each) { add(each.first, each.second); });
  for (const auto& frame : state_.hidden) {
    std::ranges::for_each(frame,
                          [&](const auto& each) { add(each.first, each.second.value_or(Variable())); });
  }
  std::ranges::for_each(state_.written, [&](const auto& each) {
    size += each.first.size() + each.second.text.size() + kStepCost;
  });
  spend(size / 2);
}

void Interpreter::give_up(gaps::Reason reason, std::string detail) {
  constexpr std::size_t kMaxGaps = 100;
  // After a limit nothing more is followed, so only the first place tells anything.
  if (is_past_limit_ || (outcome_.gaps.size() >= kMaxGaps &&
                         std::ranges::count(outcome_.gaps, reason, &gaps::Gap::reason) != 0)) {
    return;
  }
  is_past_limit_ = reason == gaps::Reason::script_limit;
  add_once(outcome_.gaps, gaps::Gap{.reason = reason,
                                    .file = script_path_,
                                    .line = script_path_.empty() ? 0 : line_,
                                    .detail = std::move(detail),
                                    .cuts_short = is_past_limit_});
}

void Interpreter::lose_track(gaps::Reason reason) {
  give_up(reason);
  state_.is_open = true;
  state_.may_have_changed_files = true;
  state_.status = kPresumedSuccess;
}

void Interpreter::note_lack(Lack lack) {
  constexpr std::size_t kMaxLacks = 16;
  lacks_.emplace_back(std::move(lack), steps_);
  if (lacks_.size() > kMaxLacks) {
    lacks_.erase(lacks_.begin());
  }
}

void Interpreter::fail(Status status, Stop::Kind kind, std::string name) {
  const bool is_certain =
      setting_.traits.is_recognised && !state_.is_open &&
      (kind == Stop::Kind::unsupported || (kind == Stop::Kind::missing_command &&
                                           !state_.may_have_changed_files && dialect() != Dialect::busybox));
  state_.status = status;
  state_.cause = {kind, std::move(name), script_path_, line_, is_certain};
}

void Interpreter::abort(Stop::Kind kind, std::string name) {
  if (state_.is_alive) {
    fail(is_bash() ? 1 : 2, kind, std::move(name));
    exit_shell();
  }
}

void Interpreter::fail_specially(Stop::Kind kind, std::string name) {
  if (setting_.traits.is_posix) {
    abort(kind, std::move(name));
  } else {
    fail(1, kind, std::move(name));
  }
}

void Interpreter::exit_shell() {
  if (!state_.is_alive) {
    return;
  }
  if (exited_ != nullptr) {
    leave_for(*exited_);
    return;
  }
  state_.is_alive = false;
  if (state_.is_fallback) {
    // `program || exit` is meant to stop, and a fault on that way is not.
    if (state_.status > 0 && state_.cause.kind != Stop::Kind::refusal) {
      give_up(gaps::Reason::script_may_stop);
    }
    return;
  }
  if (state_.status <= 0) {
    ++escapes_;
    ++endings_;
  } else if (state_.doubts > 0 || other_ways_ > 0) {
    give_up(gaps::Reason::script_may_stop);
  } else {
    // A guard prints its usage, and may do so in a function, before it exits.
    constexpr std::size_t kRecentSteps = 24;
    outcome_.stop = state_.cause.line != 0 ? state_.cause : Stop{.file = script_path_, .line = line_};
    for (const auto& [lack, step] : lacks_) {
      if (steps_ - step <= kRecentSteps) {
        outcome_.lacks.push_back(lack);
      }
    }
  }
}

void Interpreter::exit_if_failed() {
  if (!state_.is_alive || tests_ > 0 || !is_on("errexit")) {
    return;
  }
  if (state_.status > 0) {
    exit_shell();
  } else if (state_.status == kUnknownStatus) {
    if (!state_.is_fallback) {
      give_up(gaps::Reason::script_may_stop);
    }
    state_.status = exited_ == nullptr ? 0 : kUnknownStatus;
  }
}

Context Interpreter::context() const {
  Context context{.directory = state_.directory, .user = user_};
  for (const auto& [name, variable] : state_.variables) {
    std::optional<std::string> value =
        variable.is_exported && !variable.is_array ? variable.value() : std::nullopt;
    // In bash, a local variable that has no value does not hide an exported one.
    for (auto frame = state_.hidden.rbegin();
         is_bash() && variable.elements.empty() && !value && frame != state_.hidden.rend(); ++frame) {
      if (const auto outer = frame->find(name);
          outer != frame->end() && outer->second && outer->second->is_exported) {
        value = outer->second->value();
      }
    }
    if (!value) {
      continue;
    }
    Words known;
    for (const std::string_view entry : split(*value, ":")) {
      if (is_known(entry)) {
        known.emplace_back(entry);
      }
    }
    if (!is_known(*value) || variable.may_be_private) {
      context.uncertain.push_back(name);
    }
    if (is_known(*value) || (!known.empty() && is_search_path(name))) {
      context.variables[name] = join(known, ":");
    }
  }
  if (!state_.is_directory_known) {
    add_once(context.uncertain, "PWD");
  }
  return context;
}

void Interpreter::run_text(std::string_view text) {
  constexpr std::size_t kCostOfByte = 32;
  if (!state_.is_alive || !spend(text.size() * kCostOfByte)) {
    return;
  }
  const Script& script = scripts_.emplace_back(parse(text, dialect()));
  state_.status = script.commands.parts.empty() ? 0 : state_.status;
  run(script.commands);
  if (!script.error || !state_.is_alive) {
    return;
  }
  line_ = evaluated_at_.value_or(script.error->line);
  if (script.error->construct.empty()) {
    lose_track(gaps::Reason::unreadable_script);
  } else {
    fail_specially(Stop::Kind::unsupported, script.error->construct);
  }
}

void Interpreter::run_evaluated(std::string_view text) {
  const std::optional<std::uint32_t> outer = std::exchange(evaluated_at_, line_);
  run_text(text);
  evaluated_at_ = outer;
}

void Interpreter::run_file(const std::string& path) {
  const std::optional<std::string> text = state_.is_alive ? read_file(path) : std::nullopt;
  if (!text) {
    return;
  }
  if (!is_known(path_of(path)) || (!is_known(*text) && !view_.exists(path_of(path)))) {
    lose_track();
    return;
  }
  auto outer = std::tuple(std::exchange(script_path_, view_.tidy(path_of(path))), std::exchange(file_, path),
                          std::exchange(line_, 0), std::exchange(evaluated_at_, std::nullopt));
  if (is_known(*text)) {
    run_returning([&] { run_text(*text); });
  } else {
    lose_track(gaps::Reason::unreadable_script);
  }
  // The last status of the outermost script is that of the shell.
  if (state_.is_alive && state_.status > 0 && state_.cause.line == 0) {
    state_.cause = {.file = script_path_, .line = line_};
  }
  std::tie(script_path_, file_, line_, evaluated_at_) = std::move(outer);
}

Outcome Interpreter::finish() {
  if (state_.is_open && outcome_.gaps.empty()) {
    give_up(gaps::Reason::unfollowed_command);
  }
  outcome_.context = context();
  outcome_.has_reached_end = state_.is_alive;
  outcome_.work = spent_;
  if (!is_past_limit_) {
    exit_shell();
  }
  return std::move(outcome_);
}

Shell::Shell(const fs::View& view, const Context& context, Setting setting)
    : interpreter_(std::make_unique<Interpreter>(view, context, std::move(setting))) {}

Shell::~Shell() = default;

void Shell::run(std::string_view script) { interpreter_->run_text(script); }
void Shell::source(const std::string& path) { interpreter_->run_file(path); }
void Shell::activate_conda(const std::string& environment) { interpreter_->activate_conda(environment); }
std::size_t Shell::count_commands() const { return interpreter_->count_commands(); }
Outcome Shell::finish() { return interpreter_->finish(); }

}  // namespace elfcheck::shell
