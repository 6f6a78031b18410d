// A simple command: its assignments, its redirections, and the program that it starts.
#include <utility>

#include "fs/path.hpp"
#include "shell/interpreter.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxCommands = 2000;
constexpr std::string_view kSpecialBuiltins =
    ": . break continue eval exit export readonly return set shift times trap unset";
constexpr std::string_view kOnlyOfBash =
    "source [[ declare typeset pushd popd dirs shopt let mapfile readarray builtin complete";

/// Such a name is no secret, as a stray word of a settings file may be.
bool looks_like_program(std::string_view name) {
  constexpr std::size_t kLongest = 24;
  return name.size() <= kLongest && std::ranges::all_of(name, [](char c) {
           return (c >= 'a' && c <= 'z') || is_digit(c) || contains("-_.", {&c, 1});
         });
}

}  // namespace

void Interpreter::print(const std::string& text) {
  // Nothing reads what the outermost shell prints.
  if ((exited_ != nullptr || state_.outputs.size() > 1) && spend(text.size())) {
    state_.outputs.back() += text;
  }
}

/// Says whether it succeeds. An empty `output_file` is one that nothing reads.
bool Interpreter::redirect(const Redirection& redirection, std::optional<std::string>& output_file) {
  const std::string& operation = redirection.operation;
  const bool is_text = operation.starts_with("<<");
  const std::string target = operation == "<<" || operation == "<<-" ? expand_whole(*redirection.target)
                                                                     : expand_value(*redirection.target);
  if (operation[0] == '<') {
    const std::optional<std::string> text = is_text            ? target + (operation == "<<<" ? "\n" : "")
                                            : operation == "<" ? read_file(target)
                                                               : unknown();
    if (!text) {
      fail(is_bash() || dialect() == Dialect::busybox ? 1 : 2, Stop::Kind::missing_file, path_of(target));
    } else if (redirection.descriptor == 0) {
      state_.inputs.push_back(*text);
    }
    return text.has_value();
  }
  const std::string path =
      (operation == ">&" && (integer_in(target) || target == "-")) || target.starts_with("/dev/")
          ? ""
          : path_of(target);
  if (!path.empty()) {
    if (is_known(path) && is_there(std::string(fs::parent_of(path))) == false) {
      fail(dialect() == Dialect::dash ? 2 : 1, Stop::Kind::missing_file, std::string(fs::parent_of(path)));
      return false;
    }
    std::string kept = operation.ends_with(">>") ? read_file(path).value_or("") : "";
    note_write(path);
    state_.written[path] = {Written::Kind::file,
                            std::move(kept) + (redirection.descriptor == 1 ? "" : unknown())};
  }
  if (redirection.descriptor == 1 && target != "/dev/stdout" && (operation != ">&" || target != "1")) {
    output_file = path;
  }
  return true;
}

void Interpreter::run_redirected(const Node& node, const Action& action) {
  const std::size_t inputs = state_.inputs.size();
  const std::size_t outputs = state_.outputs.size();
  std::optional<std::string> output_file;
  bool has_errors = false;
  for (const Redirection& redirection : node.redirections) {
    const bool was_redirecting = std::exchange(is_redirecting_, true);
    const bool is_open = redirect(redirection, output_file);
    is_redirecting_ = was_redirecting;
    if (!is_open) {
      close_streams(inputs, outputs);
      exit_if_failed();
      return;
    }
    has_errors = has_errors || (redirection.descriptor == 2 && redirection.operation == ">&") ||
                 redirection.operation[0] == '&';
  }
  // The file stays unknown on a way that leaves in the middle.
  std::string before;
  if (output_file) {
    state_.outputs.emplace_back();
    before = output_file->empty() ? "" : std::exchange(state_.written[*output_file].text, unknown());
  }
  action();
  if (has_errors && state_.status != 0) {
    print(unknown());
  }
  if (output_file && !output_file->empty() && state_.is_alive) {
    state_.written[*output_file].text = before + state_.outputs.back();
  }
  close_streams(inputs, outputs);
}

void Interpreter::record(Words words, bool is_exec, bool is_helper, std::string name) {
  if (state_.is_fallback || (is_helper && exited_ != nullptr && substitutions_ == 0)) {
    return;
  }
  if (outcome_.commands.size() == kMaxCommands) {
    give_up(gaps::Reason::script_limit);
    return;
  }
  spend_on_state();
  if (state_.is_open && outcome_.gaps.empty()) {
    give_up(gaps::Reason::unfollowed_command);
  }
  outcome_.commands.push_back({std::move(words), context(), std::move(name), is_exec && exited_ == nullptr,
                               state_.doubts == 0, is_helper || substitutions_ > 0, substitutions_ > 0,
                               state_.may_have_changed_files});
}

void Interpreter::run_program(const Words& words) {
  const std::string& name = words[0];
  if (const bool has_return = contains(name, "\r");
      has_return || is_among(name, kOnlyOfBash) ||
      (contains(name, "+=") && is_name(name.substr(0, name.find("+="))))) {
    fail(127, Stop::Kind::unsupported,
         has_return             ? kWindowsLineEndings
         : contains(name, "+=") ? "`+=`"
                                : "`" + name + "`");
    add_once(outcome_.passed_over, state_.cause);
    return;
  }
  const std::string path = find_program(name);
  if (!path.empty() && is_known(path_of(path))) {
    outcome_.files.insert(path_of(path));
  }
  // Some builds of busybox run their own utilities, wherever those are linked.
  if (is_known(path) && (!path.empty() || dialect() == Dialect::busybox) && run_utility(path, words)) {
    if (substitutions_ == 0) {
      record(words, false, true);
    }
    return;
  }
  record(words, false, false);
  if (path.empty() && contains(name, "/")) {
    const bool is_missing = is_there(name) == false;
    fail(is_missing ? 127 : 126, is_missing ? Stop::Kind::missing_file : Stop::Kind::missing_command,
         path_of(name));
    state_.cause.is_of_program = true;
  } else if (path.empty()) {
    note_lack({true, looks_like_program(name) ? name : ""});
    fail(127, Stop::Kind::missing_command, looks_like_program(name) ? name : "");
    state_.cause.is_of_program = true;
  } else {
    note_effects(words);
    print(unknown());
    state_.status = conditions_ > 0 || is_among(fs::name_of(name), "grep egrep nvidia-smi pgrep cmp diff")
                        ? kUnknownStatus
                        : kPresumedSuccess;
  }
}

void Interpreter::run_command(const Words& words, bool finds_functions) {
  const auto function = finds_functions ? state_.functions.find(words[0]) : state_.functions.end();
  if (run_conda(words)) {
    return;
  }
  if (aliases_.contains(words[0])) {
    lose_track();
  } else if (function != state_.functions.end()) {
    // A copy, since the function may define itself again.
    call(Function(function->second), {words.begin() + 1, words.end()});
  } else if (is_builtin(words[0])) {
    run_builtin(words[0], {words.begin() + 1, words.end()});
  } else {
    // A name that is not known may be that of a function or a built-in, unless it is what the script starts.
    state_.is_open = state_.is_open || (!is_known(words[0]) && exited_ == nullptr);
    run_program(words);
  }
}

void Interpreter::run_simple(const Node& node) {
  ++steps_;
  substituted_.reset();
  state_.cause = {};
  std::vector<Assignment> assignments;
  std::span<const Word> written = node.words;
  for (; !written.empty(); written = written.subspan(1)) {
    std::optional<Assignment> assignment = as_assignment(written[0], dialect());
    if (!assignment || assignment->name.empty()) {
      break;
    }
    assignments.push_back(*std::move(assignment));
  }
  const std::string first(written.empty() ? "" : plain_text(written[0]));
  const bool declares = is_among(first, "export local readonly declare typeset") && is_builtin(first) &&
                        !state_.functions.contains(first);
  const Words words = declares ? Words{first} : expand(written);

  // An assignment before a command is for that command alone.
  const bool is_passing =
      !words.empty() && !(setting_.traits.is_posix && is_among(words[0], kSpecialBuiltins));
  std::map<std::string, std::optional<Variable>> outer;
  run_redirected(node, [&] {
    for (Assignment& assignment : assignments) {
      if (is_passing) {
        assignment.value = {{.is_quoted = true, .text = expand_value(assignment.value)}};
      }
      if (const auto found = state_.variables.find(assignment.name); is_passing) {
        outer.try_emplace(assignment.name,
                          found == state_.variables.end() ? std::nullopt : std::optional(found->second));
      }
      assign(assignment);
      if (is_passing) {
        state_.variables[assignment.name].is_exported = true;
        state_.variables[assignment.name].may_be_private = false;
        exports_.erase(assignment.name);
      }
    }
    if (!state_.is_alive) {
      return;
    }
    if (words.empty()) {
      // bash's $(<file).
      print(is_bash() && node.words.empty() && node.redirections.size() == 1 &&
                    node.redirections[0].operation == "<"
                ? read_input()
                : "");
      state_.status = substituted_.value_or(0);
    } else if (declares) {
      run_declaration(first, written.subspan(1));
    } else {
      run_command(words, true);
    }
  });
  for (auto& [name, variable] : outer) {
    // In bash it may last if a function exports it.
    if (is_bash() && exports_.contains(name)) {
      variable = {.elements = {{{}, unknown()}}, .is_exported = true, .may_be_private = true};
    }
    variable ? void(state_.variables[name] = *std::move(variable)) : void(state_.variables.erase(name));
  }
  // `exec` with no command redirects for good.
  if (words == Words{"exec"} && std::ranges::count(node.redirections, 0, &Redirection::descriptor) != 0) {
    state_.inputs.back() = unknown();
  }
}

}  // namespace elfcheck::shell
