// Built-in commands, the few programs whose output is known, and the start of any other.
#include <algorithm>
#include <charconv>

#include "fs/path.hpp"
#include "shell/shell.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxCommands = 2000;
constexpr std::size_t kMaxTestWords = 64;

bool is_among(std::string_view word, std::string_view words) {
  return !word.empty() && has(split(words, " "), word);
}

/// The length of NAME= or NAME+=; zero for another word.
std::size_t assignment_length(std::string_view word) {
  const std::size_t name = std::ranges::find_if_not(word, is_identifier_character) - word.begin();
  return name == 0                             ? 0
         : word.substr(name).starts_with('=')  ? name + 1
         : word.substr(name).starts_with("+=") ? name + 2
                                               : 0;
}

std::optional<long> number_in(const std::string& text) {
  long number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::optional<bool> compare(const std::string& left, std::string_view sign, const std::string& right,
                            bool is_extended) {
  if (is_among(sign, "= == !=")) {
    const bool is_told = is_known(left + right) &&
                         (!is_extended || (!contains(right, "[") && left.size() * right.size() < 1U << 16U));
    return is_told || (is_extended && right == "*")
               ? std::optional((is_extended ? glob_matches(right, left) : left == right) != (sign == "!="))
               : std::nullopt;
  }
  const std::optional<long> one = number_in(left);
  const std::optional<long> other = number_in(right);
  if (!one || !other || !is_among(sign, "-eq -ne -lt -le -gt -ge")) {
    return std::nullopt;
  }
  return is_among(sign, *one < *other ? "-ne -lt -le" : *one > *other ? "-ne -gt -ge" : "-eq -le -ge");
}

}  // namespace

Shell::Truth Shell::test(std::span<const std::string> words, bool is_extended) const {
  if (words.size() > kMaxTestWords) {
    return Truth::unknown;
  }
  for (const std::string_view signs : {"|| -o", "&& -a"}) {
    const auto sign =
        std::ranges::find_if(words, [&](const std::string& word) { return is_among(word, signs); });
    if (sign != words.end() && sign != words.begin() && sign + 1 != words.end()) {
      const Truth left = test({words.begin(), sign}, is_extended);
      const Truth right = test({sign + 1, words.end()}, is_extended);
      return signs[0] == '|' ? std::max(left, right) : std::min(left, right);
    }
  }
  if (words.size() > 1 && words[0] == "!") {
    const Truth inner = test(words.subspan(1), is_extended);
    return inner == Truth::unknown ? inner : inner == Truth::yes ? Truth::no : Truth::yes;
  }
  std::optional<bool> holds = words.empty() ? std::optional(false) : std::nullopt;
  if (words.size() == 3) {
    holds = compare(words[0], words[1], words[2], is_extended);
  } else if (words.size() == 1 || (words.size() == 2 && is_among(words[0], "-n -z"))) {
    holds = words.back().find_first_not_of(std::string{':', kUnknown}) != std::string::npos ||
                    is_known(words.back())
                ? std::optional(words.back().empty() == (words.size() == 2 && words[0] == "-z"))
                : std::nullopt;
  } else if (words.size() == 2 && is_among(words[0], "-e -f -d -r -x -s") && is_known(words[1])) {
    const std::string path = path_of(words[1]);
    holds = !words[1].empty() && (words[0] == "-d"   ? view_.is_directory(path)
                                  : words[0] == "-f" ? view_.is_file(path)
                                                     : view_.exists(path));
    // What is not there may be mounted, or have been made by now.
    const bool may_appear =
        may_have_changed_files_ ||
        std::ranges::any_of(std::array{"/proc", "/dev", "/sys", "/run"},
                            [&](const char* folder) { return fs::is_within(path, folder); });
    if (!*holds && may_appear && !words[1].empty()) {
      holds.reset();
    }
  }
  return !holds ? Truth::unknown : *holds ? Truth::yes : Truth::no;
}

std::string Shell::find_program(const std::string& name) const {
  const std::string search_path = value_of(values_, "PATH");
  for (const std::string_view folder : split(search_path, ":")) {
    if (std::string path = path_of(fs::join_path(folder, name)); view_.is_file(path)) {
      return path;
    }
  }
  return {};
}

void Shell::start(Words words, bool is_exec, bool has_arguments) {
  const bool is_certain = doubts_ == 0 && !may_have_returned_ && subshells_ == 0;
  const std::string name(fs::name_of(words[0]));
  std::size_t size = 0;
  std::ranges::for_each(values_, [&](const auto& each) { size += each.first.size() + each.second.size(); });
  if (commands_.size() == kMaxCommands) {
    give_up(gaps::Reason::script_limit);
  } else if (spend(size)) {
    commands_.push_back({std::move(words), context(), is_exec && subshells_ == 0, has_arguments, is_certain,
                         may_have_changed_files_});
  }
  may_have_changed_files_ = may_have_changed_files_ ||
                            !is_among(name,
                                      "awk basename cat cut date env grep head hostname id ldconfig ls nproc "
                                      "nvidia-smi printenv sleep sort tail tr uname wc which whoami");
  output_ += kUnknown;
  flow_ = is_exec && doubts_ == 0 ? Flow::ended : flow_;
}

/// Says whether it was one of the commands that set or export variables.
bool Shell::declare(const Words& words) {
  const std::string& command = words[0];
  if (!is_among(command, "export unset local declare typeset readonly read")) {
    return false;
  }
  for (const std::string& word :
       has(words, "-f") ? std::span<const std::string>() : std::span(words).subspan(1)) {
    const std::size_t length = assignment_length(word);
    const std::string name = word.substr(0, word.find_first_of("+="));
    if (word.starts_with('-')) {
      continue;
    }
    if (command == "unset" || command == "read") {
      assign(name, command == "read" ? std::optional(std::string{kUnknown}) : std::nullopt);
    } else if (length != 0) {
      assign(name, (word[length - 2] == '+' ? look_up(name).value_or("") : "") + word.substr(length));
    }
    if (command == "export" || has(words, "-x")) {
      exported_.insert(name);
    }
  }
  return true;
}

/// Says whether it was a command whose output can be told.
bool Shell::print(const Words& words) {
  const std::string& last = words.back();
  std::string text;
  if (words[0] == "echo") {
    text = join({words.begin() + 1, words.end()}, " ");
  } else if (words[0] == "pwd") {
    text = directory_;
  } else if (words == Words{"id", "-u"}) {
    text = std::to_string(user_);
  } else if (words.size() > 1 && is_known(last) && words[0] == "dirname") {
    text = contains(last, "/") ? fs::parent_of(last) : ".";
  } else if (words.size() > 1 && is_known(last) &&
             (words[0] == "realpath" || (words[0] == "readlink" && words[1] == "-f"))) {
    text = view_.real_path(path_of(last));
  } else {
    return false;
  }
  output_ += doubts_ > 0 ? std::string{kUnknown} : text + "\n";
  return true;
}

std::optional<Shell::Truth> Shell::run_builtin(const Words& words, bool has_arguments) {
  const std::string& name = words[0];
  Words rest(words.begin() + 1, words.end());
  if (name == "[" || name == "[[" || name == "test") {
    return test(std::span(rest).first(rest.size() - (name != "test" && !rest.empty() ? 1 : 0)), name == "[[");
  }
  if (name == "false") {
    return Truth::no;
  }
  if (is_among(name, "conda mamba micromamba") && !rest.empty() && rest[0] == "activate") {
    activate_conda(rest.size() > 1 ? rest.back() : "base");
  } else if ((name == "." || name == "source") && !rest.empty()) {
    const std::string on_path = contains(rest[0], "/") ? "" : find_program(rest[0]);
    const std::string path = on_path.empty() ? path_of(rest[0]) : on_path;
    const std::string prefix(fs::parent_of(fs::parent_of(path)));
    if (path.ends_with("/bin/activate") && view_.is_directory(prefix + "/conda-meta")) {
      values_["CONDA_EXE"] = prefix + "/bin/conda";
      activate_conda(rest.size() > 1 ? rest.back() : prefix);
    } else {
      if (!view_.exists(path)) {
        give_up(gaps::Reason::unfollowed_command);
      }
      source(path);
    }
  } else if (name == "exec" && !rest.empty()) {
    rest.erase(rest.begin(), rest.begin() + (rest[0] == "--" && rest.size() > 1 ? 1 : 0));
    start(std::move(rest), true, has_arguments);
  } else if (name == "eval") {
    const std::string script = join(rest, " ");
    if (is_known(script)) {
      run(script);
    } else {
      give_up(gaps::Reason::unfollowed_command);
    }
  } else if (name == "cd" && doubts_ == 0 && !rest.empty() && is_known(rest.back())) {
    directory_ = view_.tidy(path_of(rest.back()));
  } else if (name == "set" && !rest.empty() &&
             (rest[0] == "--" || !(rest[0].starts_with('-') || rest[0].starts_with('+')))) {
    if (doubts_ > 0) {
      give_up(gaps::Reason::unfollowed_command);
    } else {
      arguments_ = Words(rest.begin() + (rest[0] == "--" ? 1 : 0), rest.end());
    }
  } else if (name == "shift" && doubts_ == 0) {
    const long count = rest.empty() ? 1 : number_in(rest[0]).value_or(0);
    arguments_.erase(arguments_.begin(),
                     arguments_.begin() + std::clamp<long>(count, 0, std::ssize(arguments_)));
  } else if (name == "return" || name == "exit") {
    may_have_returned_ = may_have_returned_ || (doubts_ > 0 && name == "return");
    flow_ = doubts_ > 0 ? flow_ : name == "exit" ? Flow::ended : Flow::returned;
  } else if (is_among(name, "command type hash getopts let") || name.starts_with("((")) {
    output_ += kUnknown;
    return Truth::unknown;
  } else if (is_among(name, "printf ulimit umask")) {
    output_ += kUnknown;
  } else if (!declare(words) && !print(words) &&
             !is_among(
                 name,
                 ": true alias break cd continue exec kill popd pushd set shift shopt trap unalias wait")) {
    return std::nullopt;
  }
  return name == "read" ? Truth::unknown : Truth::yes;
}

Shell::Truth Shell::run_simple(const Words& written) {
  const auto first =
      std::ranges::find_if(written, [](const std::string& word) { return assignment_length(word) == 0; });
  const auto assignment = [&](const std::string& word) {
    const std::size_t length = assignment_length(word);
    return word.substr(length).starts_with('(')
               ? word.substr(0, length) + expand_array(std::string_view(word).substr(length))
               : expand_whole(word);
  };
  Words words;
  const bool declares = first != written.end() && is_among(*first, "export local declare typeset readonly");
  for (auto word = first; word != written.end(); ++word) {
    const Words fields = declares && assignment_length(*word) != 0 ? Words{assignment(*word)}
                         : *first == "[["                          ? Words{expand_whole(*word)}
                                                                   : expand({*word});
    words.insert(words.end(), fields.begin(), fields.end());
  }
  // An assignment before a command is for that command alone.
  const bool is_passing = !words.empty() && first != written.begin();
  std::map<std::string, std::optional<std::string>> outer;
  for (const std::string& word : std::span(written.begin(), first)) {
    if (const std::string name = word.substr(0, word.find_first_of("+=")); is_passing) {
      outer.try_emplace(name, look_up(name));
    }
    declare({is_passing ? "export" : "declare", assignment(word)});
  }
  const bool has_arguments = std::ranges::any_of(written, [](const std::string& word) {
    return contains(word, "$@") || contains(word, "${@}") || contains(word, "$*");
  });
  std::optional<Truth> status = words.empty() ? Truth::yes : run_builtin(words, has_arguments);
  if (const auto function = status ? functions_.end() : functions_.find(words[0]);
      function != functions_.end()) {
    const std::shared_ptr<const Node> body = function->second;
    status = call(*body, {words.begin() + 1, words.end()});
  } else if (!status) {
    status =
        conditions_ > 0 || is_among(words[0], "grep which nvidia-smi") ? Truth::unknown : Truth::presumed;
    start(std::move(words), false, has_arguments);
  }
  for (auto& [name, value] : outer) {
    value ? void(values_[name] = *value) : void(values_.erase(name));
  }
  return *status;
}

}  // namespace elfcheck::shell
