#include "container/entry_point.hpp"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "container/user.hpp"
#include "container/wrappers.hpp"
#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::container {
namespace {

using Words = std::vector<std::string>;

// The kernel's limits on a `#!` line and on scripts as interpreters.
constexpr std::size_t kMaxInterpreterLine = 256;
constexpr int kMaxInterpreters = 5;
constexpr int kMaxSteps = 16;

bool is_shell(std::string_view name) { return has(Words{"sh", "bash", "dash", "ash"}, name); }

/// What follows `#!`. Only blanks are trimmed, so a carriage return stays in the name.
IoResult<std::string> interpreter_line(const File& file) {
  const auto magic = fs::read_range(file, 0, 2);
  if (!magic || *magic != "#!") {
    return std::string();
  }
  const auto start = fs::read_range(file, 0, kMaxInterpreterLine);
  if (!start) {
    return start.error();
  }
  return std::string(trim(std::string_view(*start).substr(2, start->find_first_of("\n\0", 0, 2) - 2), " \t"));
}

/// `#!/usr/bin/env -S NAME=value program` may set a secret, and whether the script starts does not depend on
/// it.
IoResult<std::string> interpreter_without_values(const File& file) {
  IoResult<std::string> line = interpreter_line(file);
  if (line) {
    *line = line->substr(0, line->find('=', line->find_first_of(" \t")));
  }
  return line;
}

/// The command that takes the script's place, or that it ends with.
const shell::Command* handover_in(const std::vector<shell::Command>& commands, bool has_arguments) {
  const auto rank = [&](const shell::Command& each) {
    return each.is_exec && each.is_certain       ? 4
           : each.has_arguments && has_arguments ? 3
           : has_arguments                       ? 0
           : each.is_exec                        ? 2
                                                 : static_cast<int>(each.is_certain);
  };
  const auto best =
      std::max_element(commands.rbegin(), commands.rend(),
                       [&](const auto& one, const auto& other) { return rank(one) < rank(other); });
  return best != commands.rend() && rank(*best) > 0 ? &*best : nullptr;
}

class Follower {
 public:
  Follower(const fs::View& view, const Launch& launch)
      : roots_view_(view), mounted_(launch.mounted), only_start_(launch.only_start) {
    start_.context = {launch.variables, view.working_directory()};
    become(launch.user);
  }

  void run(const Words& command, const std::string& script) {
    if (command.empty()) {
      return;
    }
    if (++steps_ > kMaxSteps) {
      cut_short(gaps::Reason::script_limit);
      return;
    }
    const std::string& name = command[0];
    if (!shell::is_known(name)) {
      cut_short(gaps::Reason::computed_command);
      return;
    }
    const std::string search_path = value_of(start_.context.variables, "PATH");
    Words candidates;
    for (const std::string_view folder :
         contains(name, "/") ? std::vector<std::string_view>{""} : split(search_path, ":")) {
      candidates.push_back(fs::join_path(start_.context.directory, fs::join_path(folder, name)));
    }
    auto found = std::ranges::find_if(candidates, [&](const std::string& path) { return !obstacle(path); });
    if (found == candidates.end()) {
      found = std::ranges::find_if(candidates,
                                   [&](const std::string& path) { return roots_view_.is_file(path); });
    }
    // A build under the GPU runtime leaves an empty file where each program was mounted.
    if (has(mounted_, fs::name_of(name)) &&
        (found == candidates.end() || roots_view_.resolve(*found)->status.size == 0)) {
      assume(name + " is not in the image, and is assumed to be mounted by the GPU runtime.");
    } else if (found != candidates.end() || contains(name, "/")) {
      execute(found != candidates.end() ? *found : candidates[0], command, script, 0);
    } else {
      start_.failure = {name, script, std::nullopt, std::move(candidates), is_certain_};
    }
  }

  Start take() { return std::move(start_); }

 private:
  void assume(const std::string& sentence) { add_once(start_.assumptions, sentence); }

  void cut_short(gaps::Reason reason) {
    add_once(start_.gaps, gaps::Gap{.reason = reason, .file = last_script_, .cuts_short = true});
  }

  void become(const std::string& name) {
    const std::optional<User> user = only_start_ ? User() : find_user(roots_view_, name);
    if (!user) {
      assume("The user " + name + " is not in the image's /etc/passwd, so files were read as root.");
    }
    start_.user = user && user->id != 0 ? name : "";
    start_.context.user = user.value_or(User()).id;
    start_.context.variables.try_emplace("HOME", user.value_or(User()).home);
    view_ = std::make_unique<fs::View>(as_seen_by(user.value_or(User()), roots_view_.filesystem()));
  }

  std::optional<std::errc> obstacle(const std::string& path) const {
    const auto node = view_->resolve(path);
    if (!node) {
      return node.error();
    }
    const bool executable = node->status.type == FileType::regular && (node->status.mode & 0111U) != 0;
    return executable ? std::nullopt : std::optional(std::errc::permission_denied);
  }

  void execute(const std::string& given, const Words& command, const std::string& script, int depth) {
    const std::string path = view_->tidy(given);
    if (const auto error =
            depth > kMaxInterpreters ? std::errc::too_many_symbolic_link_levels : obstacle(given)) {
      start_.failure = {path, script, error, {path}, is_certain_};
      return;
    }
    const Words arguments(command.begin() + 1, command.end());
    const auto magic = view_->read_start(path, SELFMAG);
    const bool is_program = magic && *magic == ELFMAG;
    if (is_program) {
      start_.programs.push_back({path, command[0], arguments, start_.context.variables});
    }
    if (const std::optional<Wrapped> wrapped = unwrap(*view_, path, arguments, start_.context)) {
      follow_wrapper(*wrapped, path, script);
    } else if (is_program) {
      follow_shell(fs::name_of(path), arguments);
    } else if (Words next = interpreter_of(path); !next.empty()) {
      add_once(start_.scripts, path);
      next.push_back(path);
      next.insert(next.end(), arguments.begin(), arguments.end());
      execute(fs::join_path(start_.context.directory, next[0]), next, path, depth + 1);
      guess_handover(path, arguments);
    } else if (steps_ == 1) {
      start_.failure = {path, script, std::errc::executable_format_error, {path}};
    } else {
      // A wrapper gives such a file to the shell, and a runtime does not.
      Words words = arguments;
      words.insert(words.begin(), path);
      follow_shell("sh", words);
    }
  }

  /// A script in another language cannot be followed. One whose first argument is a program is taken to run
  /// it.
  void guess_handover(const std::string& script, const Words& arguments) {
    if (only_start_ || start_.failure || arguments.empty() || arguments[0].starts_with('-') ||
        start_.programs.empty() || !has(start_.programs.back().arguments, script) ||
        is_shell(fs::name_of(start_.programs.back().path))) {
      return;
    }
    const std::size_t before = start_.programs.size();
    run(arguments, {});
    start_.failure.reset();
    if (start_.programs.size() > before) {
      assume(script +
             " is no shell script, and is assumed to run its arguments with the variables as they are.");
    }
  }

  void follow_wrapper(const Wrapped& wrapped, const std::string& path, const std::string& script) {
    if (!wrapped.user.empty()) {
      start_.context.variables.erase(path.ends_with("/setpriv") ? "" : "HOME");
      become(wrapped.user);
    }
    if (wrapped.may_change_files) {
      is_certain_ = false;
      assume(path + " was taken to find its environment as the image has it, and to install nothing.");
    }
    run(wrapped.command, script);
  }

  /// The interpreter and its one argument; empty if the file is no script.
  Words interpreter_of(const std::string& path) const {
    const auto file = view_->open(path);
    const fs::Excerpt wanted = only_start_ ? fs::Excerpt{"interpreter", interpreter_without_values}
                                           : fs::Excerpt{"interpreter-line", interpreter_line};
    const auto line = file ? fs::excerpt_of(**file, wanted) : file.error();
    if (!line) {
      return {};
    }
    const std::size_t blank = std::min(line->find_first_of(" \t"), line->size());
    Words words{line->substr(0, blank), std::string(trim(std::string_view(*line).substr(blank), " \t"))};
    std::erase(words, "");
    return words;
  }

  void read_profiles(shell::Shell& shell, bool is_bash) const {
    shell.source("/etc/profile");
    for (const char* name : {"/.bash_profile", "/.bash_login", "/.profile"}) {
      const std::string path = value_of(start_.context.variables, "HOME") + name;
      if ((is_bash || path.ends_with("/.profile")) && view_->is_file(path)) {
        return shell.source(path);
      }
    }
  }

  void follow_shell(std::string_view program, const Words& words) {
    if (only_start_ || !is_shell(program)) {
      return;
    }
    std::string letters;
    auto next = words.begin();
    for (; next != words.end() && (next->starts_with('-') || next->starts_with('+')); ++next) {
      letters += *next == "--login" ? "l" : next->starts_with("--") ? "" : *next;
      next += next->ends_with('o') && next + 1 != words.end() ? 1 : 0;
    }
    if (next == words.end()) {
      return;
    }
    const bool is_text = contains(letters, "c");
    const std::string& script = *next++;
    const std::string name = !is_text ? script : next != words.end() ? *next++ : std::string(program);
    const Words arguments(next, words.end());
    shell::Context context = start_.context;
    shell::Shell shell(*view_, context, name, arguments);
    shell.run(program == "bash" ? "BASH=/bin/bash BASH_VERSION=5" : "");
    if (contains(letters, "l")) {
      read_profiles(shell, program == "bash");
    }
    shell.run(program != "bash"        ? ""
              : contains(letters, "i") ? "PS1=$ ; . ~/.bashrc"
                                       : "[ -f \"$BASH_ENV\" ] && . \"$BASH_ENV\"");
    const std::size_t first_own = shell.commands().size();
    is_text ? shell.run(script) : shell.source(script);
    last_script_ = is_text ? "" : view_->tidy(fs::join_path(context.directory, script));
    add_once(start_.scripts, is_text ? std::string(program) + " -c" : last_script_);
    hand_over(shell,
              {shell.commands().begin() + static_cast<std::ptrdiff_t>(first_own), shell.commands().end()},
              arguments);
  }

  void hand_over(const shell::Shell& shell, const std::vector<shell::Command>& commands,
                 const Words& arguments) {
    start_.runs_ldconfig =
        start_.runs_ldconfig || std::ranges::any_of(commands, [](const shell::Command& each) {
          return each.words.size() == 1 && fs::name_of(each.words[0]) == "ldconfig";
        });
    const shell::Command* next = handover_in(commands, !arguments.empty());
    is_certain_ =
        is_certain_ && next != nullptr && next->is_certain && !next->follows_changes && shell.gaps().empty();
    start_.context = next != nullptr ? next->context : shell.context();
    for (gaps::Gap gap : shell.gaps()) {
      // Without a file that it sources, the script itself can still be followed to its end.
      if (gap.reason == gaps::Reason::unreadable_script && gap.file == last_script_) {
        gap.cuts_short = true;
      }
      add_once(start_.gaps, std::move(gap));
    }
    if (next == nullptr && !arguments.empty()) {
      assume(start_.scripts.back() + " could be followed only in part, and is assumed to run its arguments.");
    }
    if (next != nullptr) {
      run(next->words, {});
    } else if (!arguments.empty() && !arguments[0].starts_with('-')) {
      run(arguments, {});
      // They may be no command at all.
      start_.failure.reset();
    }
  }

  const fs::View& roots_view_;
  const Words& mounted_;
  bool only_start_;
  std::unique_ptr<const fs::View> view_;
  Start start_;
  /// The shell script that was followed last; empty for `sh -c`.
  std::string last_script_;
  int steps_ = 0;
  bool is_certain_ = true;
};

}  // namespace

Start follow_command(const fs::View& view, const Launch& launch) {
  Follower follower(view, launch);
  follower.run(launch.command, {});
  return follower.take();
}

}  // namespace elfcheck::container
