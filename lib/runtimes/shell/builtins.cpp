// The built-in commands, but for those that set variables.
#include <array>
#include <utility>

#include "fs/path.hpp"
#include "shell/interpreter.hpp"
#include "shell/options.hpp"
#include "shell/printing.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::string_view kOfEveryShell =
    ": . [ alias bg break cd command continue echo eval exec exit export false fg getopts hash jobs kill "
    "local printf pwd read readonly return "
    "set shift test times trap true type ulimit umask unalias unset wait";
constexpr std::string_view kOfBusybox = "source let";
constexpr std::string_view kOfBash =
    "source let builtin declare typeset pushd popd dirs shopt mapfile readarray complete compgen bind disown "
    "history caller enable";

constexpr auto kOptionLetters = std::to_array<std::pair<char, std::string_view>>({{'e', "errexit"},
                                                                                  {'u', "nounset"},
                                                                                  {'a', "allexport"},
                                                                                  {'f', "noglob"},
                                                                                  {'x', "xtrace"},
                                                                                  {'v', "verbose"},
                                                                                  {'m', "monitor"},
                                                                                  {'b', "notify"},
                                                                                  {'C', "noclobber"},
                                                                                  {'E', "errtrace"},
                                                                                  {'T', "functrace"},
                                                                                  {'h', "hashall"},
                                                                                  {'B', "braceexpand"},
                                                                                  {'H', "histexpand"},
                                                                                  {'i', "interactive"}});

}  // namespace

bool Interpreter::is_builtin(const std::string& name) const {
  return is_among(name, kOfEveryShell) ||
         (dialect() != Dialect::dash && is_among(name, is_bash() ? kOfBash : kOfBusybox));
}

/// exit, return, break and continue.
void Interpreter::run_control(const std::string& name, const Words& words) {
  const std::optional<std::int64_t> number = words.empty() ? std::nullopt : integer_in(words[0]);
  if (name == "break" || name == "continue") {
    state_.status = 0;
    if (!words.empty() && number.value_or(0) < 1) {
      lose_track();
    } else if (!loops_.empty()) {
      Loop& loop = **(loops_.end() - std::min(number.value_or(1), std::int64_t{std::ssize(loops_)}));
      leave_for(name == "break" ? loop.broken : loop.continued);
    }
    return;
  }
  state_.status = words.empty() ? state_.status
                  : number      ? static_cast<Status>(*number & 0xff)
                                : kUnknownStatus;
  state_.cause = {.file = script_path_, .line = line_};
  if (name == "return" && returned_ != nullptr) {
    leave_for(*returned_);
  } else {
    exit_shell();
  }
}

void Interpreter::run_source(const Words& words) {
  if (words.empty()) {
    fail_specially(Stop::Kind::failure, ".");
    return;
  }
  const bool is_searched = is_known(words[0]) && !contains(words[0], "/");
  const std::string on_path = is_searched ? find_program(words[0], false) : "";
  // Only bash and busybox go on to look in the current folder.
  const bool looks_here = dialect() == Dialect::busybox || !setting_.traits.is_posix;
  const std::string path = !on_path.empty() && is_known(on_path) ? on_path : words[0];
  const std::string prefix(fs::parent_of(fs::parent_of(path_of(path))));
  if (path.ends_with("/bin/activate") && view_.is_directory(prefix + "/conda-meta")) {
    assign("CONDA_EXE", prefix + "/bin/conda");
    activate_conda(words.size() > 1 ? words.back() : prefix);
  } else if (is_there(path) == false || (is_searched && on_path.empty() && !looks_here)) {
    fail_specially(Stop::Kind::missing_file, path_of(path));
  } else if (words.size() > 1 && dialect() != Dialect::dash) {
    Words outer = std::exchange(state_.arguments, {words.begin() + 1, words.end()});
    run_file(path);
    state_.arguments = std::move(outer);
  } else {
    run_file(path);
  }
}

void Interpreter::run_exec(Words words) {
  std::string name;
  if (!words.empty() && words[0].starts_with('-')) {
    const std::optional<Given> given = dialect() == Dialect::dash ? std::nullopt : read_options(words, "a:");
    if (!given) {
      dialect() == Dialect::dash&& words[0] != "--" ? abort(Stop::Kind::unsupported, "an option of `exec`")
                                                    : lose_track();
      words.erase(words.begin());
    } else {
      name = given->value('a');
      // Debian's busybox then fails to search PATH.
      if (dialect() == Dialect::busybox && given->has('a')) {
        give_up(gaps::Reason::script_may_stop);
      }
      words = given->operands;
    }
  }
  state_.status = state_.is_alive ? 0 : state_.status;
  if (words.empty() || !state_.is_alive) {
    return;
  }
  if (exited_ != nullptr) {
    run_program(words);
  } else {
    record(std::move(words), true, false, std::move(name));
  }
  exit_shell();
}

/// Says whether this shell has it.
bool Interpreter::set_option(const std::string& name, bool is_on) {
  if (is_among(name, "errexit nounset allexport noglob interactive") ||
      (name == "pipefail" && setting_.traits.has_pipefail != false)) {
    is_on ? void(state_.options.insert(name)) : void(state_.options.erase(name));
    if (name == "pipefail" && !setting_.traits.has_pipefail) {
      give_up(gaps::Reason::script_may_stop);
    }
    return true;
  }
  if (is_among(name, "xtrace verbose monitor notify ignoreeof vi") ||
      (is_among(name, "errtrace") && dialect() != Dialect::dash) ||
      (is_bash() && is_among(name, "functrace hashall histexpand history emacs"))) {
    return true;
  }
  if (is_bash() || !is_among(name, "pipefail errtrace functrace hashall")) {
    lose_track();
    return true;
  }
  return false;
}

void Interpreter::run_set(const Words& words) {
  state_.status = 0;
  print(words.empty() ? unknown() : "");
  auto word = words.begin();
  for (; word != words.end() && word->size() > 1 && contains("-+", word->substr(0, 1)) && *word != "--";
       ++word) {
    const std::string letters = *word;
    for (const char letter : letters.substr(1)) {
      const auto* const known =
          std::ranges::find(kOptionLetters, letter, &std::pair<char, std::string_view>::first);
      if (letter == 'o' && word + 1 == words.end()) {
        print(unknown());
        continue;
      }
      // To dash, -E is a choice of keys for editing.
      const std::string name = letter == 'o'                                 ? *++word
                               : letter == 'E' && dialect() == Dialect::dash ? "vi"
                               : known != kOptionLetters.end()               ? std::string(known->second)
                                                                             : unknown();
      if (letter == '\r' || name.ends_with('\r')) {
        fail_specially(Stop::Kind::unsupported, kWindowsLineEndings);
        return;
      }
      if (!set_option(name, letters[0] == '-')) {
        abort(Stop::Kind::unsupported, "the option `" + name + "`");
        return;
      }
    }
  }
  if (word != words.end()) {
    state_.arguments.assign(word + (*word == "--" || *word == "-" ? 1 : 0), words.end());
  }
}

void Interpreter::run_shopt(const Words& words) {
  const std::optional<Given> given = read_options(words, "suqpo");
  if (!given || given->has('s') == given->has('u')) {
    print(unknown());
    state_.status = kUnknownStatus;
    return;
  }
  state_.status = 0;
  for (const std::string& name : given->operands) {
    if (given->has('o')) {
      set_option(name, given->has('s'));
    } else if (is_among(name, "nullglob dotglob inherit_errexit")) {
      given->has('s') ? void(state_.options.insert(name)) : void(state_.options.erase(name));
    } else if (given->has('s') &&
               (!is_known(name) ||
                is_among(name,
                         "globstar nocasematch nocaseglob lastpipe failglob xpg_echo expand_aliases"))) {
      lose_track();
    }
  }
}

void Interpreter::run_shift(const Words& words) {
  Words& arguments = state_.arguments;
  const std::int64_t count = words.empty() ? 1 : integer_in(words[0]).value_or(-1);
  const auto end = arguments.begin() + std::clamp<std::int64_t>(count, 0, std::ssize(arguments));
  state_.status = 0;
  if (count < 0 || !spend(arguments.size()) || !std::all_of(arguments.begin(), end, is_known)) {
    arguments = {unknown()};
    state_.status = kPresumedSuccess;
  } else if (count <= std::ssize(arguments)) {
    arguments.erase(arguments.begin(), end);
  } else if (dialect() == Dialect::dash) {
    abort(Stop::Kind::failure, "shift");
  } else {
    fail(1, Stop::Kind::failure, "shift");
  }
}

/// Options that share a word, as in -ab, are not followed.
void Interpreter::run_getopts(const Words& words) {
  if (words.size() < 2) {
    lose_track();
    return;
  }
  const Words arguments = words.size() > 2 ? Words(words.begin() + 2, words.end()) : state_.arguments;
  const std::int64_t index = integer_in(look_up("OPTIND").value_or("1")).value_or(0);
  const std::string word = index >= 1 && index <= std::ssize(arguments) ? arguments[index - 1] : "";
  const bool is_told = index >= 1 && spend(arguments.size() * 100) && are_known(arguments);
  if (is_told && (word.size() < 2 || word[0] != '-' || word == "--")) {
    assign(words[1], "?");
    assign("OPTIND", std::to_string(index + (word == "--" ? 1 : 0)));
    state_.status = 1;
    return;
  }
  const std::size_t at = is_told && word[1] != ':' ? words[0].find(word[1]) : std::string::npos;
  const bool takes_value = at != std::string::npos && words[0].substr(at + 1).starts_with(':');
  const bool takes_next = takes_value && word.size() == 2;
  const bool is_plain = at != std::string::npos && (takes_value || word.size() == 2) &&
                        (!takes_next || index < std::ssize(arguments));
  assign(words[1], is_plain ? word.substr(1, 1) : unknown());
  assign("OPTARG", !is_plain ? unknown() : takes_next ? arguments[index] : word.substr(2));
  assign("OPTIND", is_plain ? std::to_string(index + (takes_next ? 2 : 1)) : unknown());
  state_.status = is_plain ? 0 : kUnknownStatus;
}

void Interpreter::run_printf(Words words) {
  const bool assigns = is_bash() && words.size() > 1 && words[0] == "-v";
  const std::string name = assigns ? words[1] : "";
  words.erase(words.begin(), words.begin() + (assigns ? 2 : 0));
  if (words.empty() ||
      (words[0].size() > 1 && words[0][0] == '-' && words[0] != "--" && dialect() != Dialect::busybox)) {
    fail(2, Stop::Kind::failure, "printf");
    return;
  }
  words.erase(words.begin(), words.begin() + (words[0] == "--" ? 1 : 0));
  const std::string text = formatted(words);
  state_.status = is_known(text) || !are_known(words) ? 0 : kPresumedSuccess;
  !assigns ? print(text) : is_name(name) ? assign(name, text) : lose_track();
}

/// `command -v`, `type` and `hash`.
void Interpreter::describe_command(const std::string& name, const Words& words) {
  state_.status = 0;
  for (const std::string& word : words) {
    if (word.starts_with('-')) {
      continue;
    }
    const std::string found = state_.functions.contains(word) || is_builtin(word) ? word : find_program(word);
    if (found.empty()) {
      note_lack({true, word});
    }
    print(name == "hash" || (found.empty() && name == "command") ? ""
          : name == "command" && is_known(found)                 ? found + "\n"
                                                                 : unknown());
    state_.status = found.empty()     ? (is_bash() || name == "hash" ? 1 : 127)
                    : is_known(found) ? state_.status
                                      : kUnknownStatus;
  }
}

/// cd, pushd and popd.
void Interpreter::change_directory(const std::string& name, Words words) {
  const bool is_physical = has(words, "-P");
  std::erase_if(words, [](const std::string& word) { return is_among(word, "-P -L --"); });
  Words& stack = state_.directory_stack;
  if (name == "popd" && stack.empty()) {
    fail(1, Stop::Kind::failure, name);
    return;
  }
  const std::string before = state_.is_directory_known ? state_.directory : unknown();
  const bool goes_back = words == Words{"-"};
  const bool is_plain = name == "cd" ? words.size() < 2 : words.size() == (name == "pushd" ? 1 : 0);
  const std::string target = !is_plain || state_.variables.contains("CDPATH") ? unknown()
                             : name == "popd"                                 ? stack.back()
                             : goes_back        ? look_up("OLDPWD").value_or(unknown())
                             : words.empty()    ? look_up("HOME").value_or(unknown())
                             : words[0].empty() ? "."
                                                : words[0];
  // Without -P, `..` takes off the last name, whatever links there are.
  const std::string path = !is_known(path_of(target)) ? unknown()
                           : is_physical              ? view_.real_path(path_of(target))
                                         : fs::normalise(fs::join_path(state_.directory, target));
  const Truth found =
      is_bash() && contains(target, "..") && is_there(target) == false && is_there(path) == true
          ? Truth()
          : is_there(path, FileType::directory);
  if (found == false) {
    fail(is_bash() ? 1 : 2, Stop::Kind::missing_file, path);
    return;
  }
  if (name == "pushd") {
    stack.push_back(before);
  } else if (name == "popd" && is_known(target)) {
    stack.pop_back();
  }
  if (!found && is_known(path)) {
    // Under `set -e` the script goes on only if the folder is there.
    is_on("errexit") && tests_ == 0 ? give_up(gaps::Reason::script_may_stop)
                                    : give_up(gaps::Reason::computed_variable, kWorkingFolder);
  }
  state_.is_directory_known = is_known(path);
  state_.directory = is_known(path) ? path : state_.directory;
  assign("OLDPWD", before);
  assign("PWD", path);
  print(name != "cd" ? unknown() : goes_back ? path + "\n" : "");
  state_.status = found ? 0 : kPresumedSuccess;
}

void Interpreter::run_builtin(const std::string& name, Words words) {
  if (is_among(name, "exit return break continue")) {
    run_control(name, words);
  } else if (name == "[" || name == "test") {
    const bool is_closed = name == "test" || (!words.empty() && words.back() == "]");
    words.resize(words.size() - (name == "[" && is_closed ? 1 : 0));
    state_.status = is_closed ? test(words) : are_known(words) ? 2 : kUnknownStatus;
  } else if (name == "." || name == "source") {
    run_source(words);
  } else if (name == "eval") {
    const std::string text = join(words, " ");
    is_known(text) ? run_evaluated(text) : lose_track();
  } else if (name == "exec") {
    run_exec(std::move(words));
  } else if (name == "set") {
    run_set(words);
  } else if (name == "shopt") {
    run_shopt(words);
  } else if (name == "shift") {
    run_shift(words);
  } else if (name == "getopts") {
    run_getopts(words);
  } else if (name == "unset") {
    run_unset(words);
  } else if (name == "read") {
    run_read(words);
  } else if (name == "mapfile" || name == "readarray") {
    run_mapfile(words);
  } else if (name == "printf") {
    run_printf(std::move(words));
  } else if (is_among(name, "cd pushd popd")) {
    change_directory(name, std::move(words));
  } else if (is_among(name, "export local readonly declare typeset")) {
    std::vector<Word> written;
    std::ranges::transform(words, std::back_inserter(written),
                           [](const std::string& word) { return Word{{.is_quoted = true, .text = word}}; });
    run_declaration(name, written);
  } else if (name == "type" || name == "hash" ||
             (name == "command" && (has(words, "-v") || has(words, "-V")) && words[0].starts_with('-'))) {
    describe_command(name, words);
  } else if (name == "command" || name == "builtin") {
    words.erase(words.begin(), std::ranges::find_if(words, [](const std::string& word) {
                  return word != "-p" && word != "--";
                }));
    state_.status = 0;
    if (!words.empty() && spend(words.size() * 100)) {
      ++depth_;
      run_command(words, false);
      --depth_;
    }
  } else {
    run_plain_builtin(name, words);
  }
}

/// Those that at most print and give a status.
void Interpreter::run_plain_builtin(const std::string& name, const Words& words) {
  state_.status = name == "false" ? 1 : 0;
  if (name == "echo") {
    print(echoed(words, dialect()));
  } else if (name == "pwd") {
    print((!state_.is_directory_known ? unknown()
           : has(words, "-P")         ? view_.real_path(state_.directory)
                                      : state_.directory) +
          "\n");
  } else if (name == "let") {
    state_.status = 1;
    for (const std::string& word : words) {
      const std::optional<std::int64_t> value = calculate(word);
      state_.status = status_of(value ? Truth(*value != 0) : std::nullopt);
    }
  } else if (name == "alias" && !is_bash()) {
    // What the name does from now on is not followed.
    for (const std::string& word : words) {
      aliases_.insert(word.substr(0, word.find('=')));
    }
  } else if (is_among(name, "kill jobs compgen caller wait ulimit umask times dirs history")) {
    print(unknown());
    state_.status = is_among(name, "kill compgen caller") ? kUnknownStatus : kPresumedSuccess;
  }
}

}  // namespace elfcheck::shell
