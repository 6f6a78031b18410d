#include "container/entry_point.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "container/scripts.hpp"
#include "container/user.hpp"
#include "container/wrappers.hpp"
#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "shell/options.hpp"
#include "support/text.hpp"

namespace elfcheck::container {
namespace {

using Words = std::vector<std::string>;

// The kernel's limits on a `#!` line and on scripts as interpreters.
constexpr std::size_t kMaxInterpreterLine = 256;
constexpr int kMaxInterpreters = 5;
constexpr int kMaxSteps = 16;
constexpr int kMaxAsides = 8;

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

class Follower {
 public:
  Follower(const fs::View& view, const Launch& launch)
      : roots_view_(view), mounted_(launch.mounted), only_start_(launch.only_start) {
    start_.context = {launch.variables, view.working_directory()};
    become(launch.user);
  }

  /// For a command that a script runs on its way, as the same user.
  Follower(const fs::View& view, shell::Context context, const Words& mounted, std::shared_ptr<int> asides)
      : roots_view_(view),
        mounted_(mounted),
        view_(std::shared_ptr<const fs::View>(), &view),
        asides_(std::move(asides)),
        steps_(1) {
    start_.context = std::move(context);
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
    add_once(start_.files, path);
    const Words arguments(command.begin() + 1, command.end());
    const auto magic = view_->read_start(path, SELFMAG);
    const bool is_program = magic && *magic == ELFMAG;
    if (is_program) {
      start_.programs.push_back(
          {path, name_.empty() ? command[0] : std::exchange(name_, {}), arguments, start_.context.variables});
    }
    if (const std::optional<Wrapped> wrapped = unwrap(*view_, path, arguments, start_.context)) {
      follow_wrapper(*wrapped, path, script);
    } else if (is_program) {
      follow_shell(path, arguments);
    } else if (Words next = interpreter_of(path); !next.empty()) {
      add_once(start_.scripts, path);
      name_.clear();
      next.push_back(contains(command[0], "/") && depth == 0 ? command[0] : path);
      next.insert(next.end(), arguments.begin(), arguments.end());
      const std::size_t before = start_.programs.size();
      execute(fs::join_path(start_.context.directory, next[0]), next, path, depth + 1);
      const auto is_shell = [](const StartedProgram& each) {
        return shell::is_shell_name(fs::name_of(each.path)) || fs::name_of(each.path) == "busybox";
      };
      if (start_.programs.size() > before &&
          std::ranges::none_of(std::span(start_.programs).subspan(before), is_shell)) {
        guess_handover(path, arguments);
      }
    } else if (steps_ == 1) {
      start_.failure = {path, script, std::errc::executable_format_error, {path}};
    } else {
      // A wrapper gives such a file to the shell, and a runtime does not.
      Words words = arguments;
      words.insert(words.begin(), path);
      follow_shell("/bin/sh", words);
    }
  }

  /// A script in another language cannot be followed. One whose first argument is a program is taken to run
  /// it.
  void guess_handover(const std::string& script, const Words& arguments) {
    if (only_start_ || start_.failure || arguments.empty() || arguments[0].starts_with('-')) {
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
      add_once(start_.gaps, gaps::Gap{.reason = gaps::Reason::changed_files,
                                      .file = last_script_,
                                      .detail = "runs " + std::string(fs::name_of(path))});
    }
    is_certain_ = is_certain_ && wrapped.gaps.empty();
    std::ranges::for_each(wrapped.gaps, [&](const gaps::Gap& gap) { add_once(start_.gaps, gap); });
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

  void follow_shell(const std::string& program, Words words) {
    // busybox takes the utility's name as its first word.
    if (fs::name_of(program) == "busybox" && !words.empty() && shell::is_shell_name(words[0])) {
      words.erase(words.begin());
    } else if (!shell::is_shell_name(fs::name_of(program))) {
      return;
    }
    std::optional<Followed> followed =
        only_start_ ? std::nullopt : follow_script(*view_, program, words, start_.context, mounted_);
    if (!followed) {
      return;
    }
    last_script_ = followed->script;
    add_once(start_.scripts, last_script_.empty() ? std::string(fs::name_of(program)) + " -c" : last_script_);
    take_effects(*followed);
    start_.stop = start_.stop ? start_.stop : followed->outcome.stop;
    hand_over(*followed);
  }

  void note_ldconfig(const shell::Command& command) {
    const auto given = shell::read_options({command.words.begin() + 1, command.words.end()}, "viX");
    if (has(command.words, "-p") || has(command.words, "--print-cache")) {
      return;
    }
    // Only the superuser may write the cache.
    if (!given || !shell::are_known(command.words) || command.context.user != 0) {
      add_once(
          start_.gaps,
          gaps::Gap{.reason = gaps::Reason::changed_files, .file = last_script_, .detail = "runs ldconfig"});
      return;
    }
    // Each run makes the cache anew.
    start_.runs_ldconfig = true;
    start_.ldconfig_folders = command.is_certain ? Words() : start_.ldconfig_folders;
    for (const std::string& folder : given->operands) {
      add_once(start_.ldconfig_folders, view_->tidy(fs::join_path(command.context.directory, folder)));
    }
  }

  /// What the commands before the handover do to the files. Scripts among them are followed for that alone.
  void take_effects(const Followed& followed) {
    for (const shell::Stop& stop : followed.outcome.passed_over) {
      assume(fmt::format("{} uses {}, which its shell does not have, and goes on without.",
                         stop.file.empty() ? "The command" : fmt::format("{}:{}", stop.file, stop.line),
                         stop.name));
    }
    std::ranges::for_each(followed.outcome.unread,
                          [&](const std::string& path) { add_once(start_.unread, path); });
    std::ranges::copy_if(followed.outcome.files, std::back_inserter(start_.files),
                         [](const std::string& path) { return !path.starts_with("/dev/"); });
    for (const shell::Command& command : followed.outcome.commands) {
      const std::string_view name = fs::name_of(command.words[0]);
      if (name == "ldconfig" || name == "ldconfig.real") {
        note_ldconfig(command);
      } else if (!command.is_helper && (!followed.handover || command.words != followed.handover->words) &&
                 *asides_ < kMaxAsides) {
        follow_aside(command);
      }
    }
  }

  void follow_aside(const shell::Command& command) {
    Follower aside(roots_view_, command.context, mounted_, asides_);
    ++*asides_;
    aside.run(command.words, {});
    const Start& effects = aside.start_;
    *asides_ -= effects.scripts.empty() ? 1 : 0;
    if (effects.runs_ldconfig) {
      start_.runs_ldconfig = true;
      start_.ldconfig_folders = effects.ldconfig_folders;
    }
    std::ranges::for_each(effects.unread, [&](const std::string& path) { add_once(start_.unread, path); });
    std::ranges::copy(effects.files, std::back_inserter(start_.files));
    for (const gaps::Gap& gap : effects.gaps) {
      if (gap.reason == gaps::Reason::changed_files) {
        add_once(start_.gaps, gap);
      }
    }
  }

  void hand_over(const Followed& followed) {
    const shell::Outcome& outcome = followed.outcome;
    const std::optional<shell::Command>& next = followed.handover;
    const bool is_followed_in_part = std::ranges::any_of(outcome.gaps, [](const gaps::Gap& gap) {
      return gaps::unseen_through(gap.reason) == gaps::Unseen::variables ||
             gap.reason == gaps::Reason::changed_files;
    });
    start_.context = next ? next->context : outcome.context;
    is_certain_ = is_certain_ && next && next->is_certain && !next->follows_changes && !is_followed_in_part &&
                  !start_.stop && !has(start_.context.uncertain, "PATH") &&
                  !has(start_.context.uncertain, "PWD");
    for (gaps::Gap gap : outcome.gaps) {
      // Without a file that it sources, the script itself can still be followed to its end.
      gap.cuts_short =
          gap.cuts_short || (gap.reason == gaps::Reason::unreadable_script && gap.file == last_script_);
      add_once(start_.gaps, std::move(gap));
    }
    const Words& arguments = followed.arguments;
    const bool may_run_arguments = is_followed_in_part && !arguments.empty() &&
                                   !arguments[0].starts_with('-') &&
                                   (!next || (!next->is_exec && !has(next->words, arguments[0])));
    if (may_run_arguments) {
      assume(start_.scripts.back() + " could be followed only in part, and is assumed to run its arguments.");
      run(arguments, {});
      // They may be no command at all.
      start_.failure.reset();
    } else if (next) {
      name_ = next->name;
      run(next->words, {});
    }
  }

  const fs::View& roots_view_;
  const Words& mounted_;
  bool only_start_ = false;
  std::shared_ptr<const fs::View> view_;
  /// How many scripts have been followed for their effects.
  std::shared_ptr<int> asides_ = std::make_shared<int>();
  /// argv[0] of the next program, if `exec -a` has given one.
  std::string name_;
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
  Start start = follower.take();
  if (has(start.context.uncertain, "PWD")) {
    start.gaps.push_back({.reason = gaps::Reason::computed_variable, .detail = shell::kWorkingFolder});
  }
  return start;
}

}  // namespace elfcheck::container
