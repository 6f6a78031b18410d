#include "container/scripts.hpp"

#include <utility>

#include "fs/path.hpp"

namespace elfcheck::container {
namespace {

using shell::Command;
using shell::Stop;
using shell::Words;

struct Invocation {
  /// For `set`.
  std::string options;
  bool is_login = false;
  bool is_text = false;
  bool is_interactive = false;
  std::string script;
  shell::Setting setting;
};

std::optional<Invocation> read_invocation(const std::string& program, const Words& words) {
  Invocation call;
  std::string letters;
  auto next = words.begin();
  for (; next != words.end() && (next->starts_with('-') || next->starts_with('+')); ++next) {
    const bool is_long = next->starts_with("--");
    letters += *next == "--login" ? "l" : is_long ? "" : *next;
    for (const char letter : is_long ? "" : next->substr(1)) {
      call.options += contains("euafi", {&letter, 1}) ? std::string{' ', (*next)[0], letter} : "";
    }
    if (!is_long && next->ends_with('o') && next + 1 != words.end()) {
      call.options += shell::is_name(next[1]) ? std::string{' ', (*next)[0], 'o', ' '} + next[1] : "";
      ++next;
    }
  }
  if (next == words.end()) {
    return std::nullopt;
  }
  call.is_login = contains(letters, "l");
  call.is_text = contains(letters, "c");
  call.is_interactive = contains(letters, "i");
  call.script = *next++;
  call.setting.name = !call.is_text         ? call.script
                      : next != words.end() ? *next++
                                            : std::string(fs::name_of(program));
  call.setting.arguments.assign(next, words.end());
  return call;
}

void read_start_up_files(shell::Shell& shell, const fs::View& view, const Invocation& call,
                         const shell::Context& context) {
  const shell::Traits& traits = call.setting.traits;
  const bool is_bash = traits.dialect == shell::Dialect::bash && !traits.is_posix;
  const std::string home = value_of(context.variables, "HOME");
  shell.run(call.is_interactive ? "PS1='$ '; set -i" : "");
  if (call.is_login) {
    shell.source("/etc/profile");
    for (const std::string name : {"/.bash_profile", "/.bash_login", "/.profile"}) {
      if ((is_bash || name == "/.profile") && view.is_file(home + name)) {
        shell.source(home + name);
        break;
      }
    }
  }
  if (is_bash && call.is_interactive && !call.is_login) {
    shell.source("/etc/bash.bashrc");
    shell.source(home + "/.bashrc");
  } else if (is_bash && !call.is_interactive) {
    shell.source(value_of(context.variables, "BASH_ENV"));
  }
}

shell::Outcome run_once(const fs::View& view, const Invocation& call, const shell::Context& context) {
  shell::Shell shell(view, context, call.setting);
  read_start_up_files(shell, view, call, context);
  const std::size_t earlier = shell.count_commands();
  shell.run(call.options.empty() ? "" : "set" + call.options);
  call.is_text ? shell.run(call.script) : shell.source(call.script);
  shell::Outcome outcome = shell.finish();
  std::for_each_n(outcome.commands.begin(), earlier, [](Command& each) {
    each.is_helper = true;
    each.is_certain = false;
  });
  return outcome;
}

bool passes_on(const Command& command, const Words& arguments) {
  return !arguments.empty() && has(command.words, arguments[0]);
}

/// A variable on which two ways to the same program differ is known only in part.
void merge_context(shell::Context& context, const shell::Context& other) {
  std::ranges::for_each(other.uncertain, [&](const std::string& name) { add_once(context.uncertain, name); });
  for (const Variables* each : {&other.variables, &std::as_const(context.variables)}) {
    for (const auto& [name, value] : *each) {
      if (!context.variables.contains(name) || !other.variables.contains(name) ||
          context.variables.at(name) != other.variables.at(name)) {
        add_once(context.uncertain, name);
      }
    }
  }
  if (context.directory != other.directory) {
    add_once(context.uncertain, "PWD");
  }
}

void choose_handover(Followed& followed) {
  const std::vector<Command>& commands = followed.outcome.commands;
  const auto rank = [&](const Command& each) {
    return passes_on(each, followed.arguments) && (each.is_exec || !each.is_helper) ? (each.is_exec ? 6 : 4)
           : each.is_exec    ? (each.is_certain ? 5 : 3)
           : !each.is_helper ? 2
                             : static_cast<int>(each.is_certain && !each.is_captured);
  };
  const auto best =
      std::max_element(commands.rbegin(), commands.rend(),
                       [&](const Command& one, const Command& other) { return rank(one) < rank(other); });
  if (best == commands.rend() || rank(*best) == 0) {
    return;
  }
  followed.handover = *best;
  bool has_other_ways = false;
  for (const Command& other : commands) {
    if (&other != &*best && other.words == best->words && !best->is_certain) {
      merge_context(followed.handover->context, other.context);
    }
    has_other_ways = has_other_ways || (other.is_exec && other.words != best->words);
  }
  if (has_other_ways || !best->is_certain) {
    add_once(followed.outcome.gaps,
             gaps::Gap{.reason = gaps::Reason::uncertain_command, .file = followed.script});
  }
}

/// The script ends with a program that is not there, which is a failure of that program's start.
bool ends_in_missing_program(const Followed& followed) {
  const shell::Outcome& outcome = followed.outcome;
  return outcome.stop && outcome.stop->is_of_program && !outcome.commands.empty() &&
         (followed.script.empty() || outcome.has_reached_end ||
          passes_on(outcome.commands.back(), followed.arguments));
}

bool has_started_arguments(const Followed& followed) {
  return std::ranges::any_of(followed.outcome.commands, [&](const Command& each) {
    return !each.is_helper && passes_on(each, followed.arguments);
  });
}

/// What the container could be given so that the script gets past the stop, the likeliest first.
std::optional<shell::Lack> remedy_for(const shell::Outcome& outcome, const std::vector<shell::Lack>& given) {
  const Stop& stop = *outcome.stop;
  if (stop.is_certain || stop.kind == Stop::Kind::unsupported) {
    return std::nullopt;
  }
  const bool is_guard = stop.kind == Stop::Kind::refusal || stop.kind == Stop::Kind::unset_variable;
  const auto lack = std::find_if(outcome.lacks.rbegin(), outcome.lacks.rend(), [&](const shell::Lack& each) {
    return (each.is_file || is_guard) && !has(given, each);
  });
  return lack == outcome.lacks.rend() ? std::nullopt : std::optional(*lack);
}

}  // namespace

std::optional<Followed> follow_script(const fs::View& view, const std::string& program, const Words& words,
                                      const shell::Context& context, const Words& mounted) {
  constexpr std::size_t kMaxGiven = 24;
  std::optional<Invocation> call = read_invocation(program, words);
  if (!call) {
    return std::nullopt;
  }
  call->setting.traits = shell::traits_of(view, program);
  call->setting.mounted = mounted;
  Followed followed{call->is_text ? "" : view.tidy(fs::join_path(context.directory, call->script)),
                    call->setting.arguments};
  // A container is given variables and volumes that its image knows nothing of. So a script that stops for
  // want of one is followed again with it.
  std::optional<Stop> first_fault;
  std::vector<gaps::Gap> assumed;
  for (std::size_t work = 0;;) {
    followed.outcome = run_once(view, *call, context);
    work += followed.outcome.work;
    if (ends_in_missing_program(followed) || has_started_arguments(followed)) {
      followed.outcome.stop.reset();
    }
    const std::optional<shell::Lack> lack =
        followed.outcome.stop ? remedy_for(followed.outcome, call->setting.given) : std::nullopt;
    if (!lack || call->setting.given.size() == kMaxGiven || work > shell::kMaxWork) {
      break;
    }
    const Stop& stop = *followed.outcome.stop;
    call->setting.given.push_back(*lack);
    // Nobody gives a container a search path only so that its script can add to it.
    if (lack->is_file || (stop.kind == Stop::Kind::unset_variable && shell::is_search_path(lack->name))) {
      const bool names_file = lack->is_file && stop.kind == Stop::Kind::refusal;
      first_fault =
          first_fault.value_or(!names_file ? stop
                                           : Stop{lack->name.starts_with('/') ? Stop::Kind::missing_file
                                                                              : Stop::Kind::missing_command,
                                                  lack->name, stop.file, stop.line});
    } else {
      assumed.push_back({.reason = gaps::Reason::run_time_variable,
                         .file = stop.file,
                         .line = stop.file.empty() ? 0 : stop.line,
                         .detail = lack->name});
    }
  }
  if (!followed.outcome.stop) {
    choose_handover(followed);
    // The guard that the variable passes needs no gap of its own.
    for (const gaps::Gap& gap : assumed) {
      std::erase(followed.outcome.gaps,
                 gaps::Gap{.reason = gaps::Reason::script_may_stop, .file = gap.file, .line = gap.line});
      followed.outcome.gaps.push_back(gap);
    }
  }
  followed.outcome.stop = followed.outcome.stop && (followed.outcome.stop->is_certain || !first_fault)
                              ? followed.outcome.stop
                              : first_fault;
  return followed;
}

}  // namespace elfcheck::container
