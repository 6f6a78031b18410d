// The shell itself. Each group of methods has a file of its own.
#pragma once

#include <deque>
#include <functional>
#include <span>

#include "shell/fields.hpp"
#include "shell/shell.hpp"

namespace elfcheck::shell {

class Interpreter {
 public:
  // shell.cpp
  Interpreter(const fs::View& view, const Context& context, Setting setting);
  void run_text(std::string_view text);
  void run_file(const std::string& path);
  std::size_t count_commands() const { return outcome_.commands.size(); }
  Outcome finish();

  // conda.cpp
  void activate_conda(const std::string& environment);

  // variables.cpp
  /// Nothing if it is not set.
  std::optional<std::string> look_up(const std::string& name);
  void assign(const std::string& name, std::string value);

  // arithmetic.cpp
  /// Nothing if it cannot be told, or is wrong.
  std::optional<std::int64_t> calculate(const std::string& expression);
  std::optional<std::int64_t> number_of(const std::string& name);

  // conditions.cpp
  Status test_one(const std::string& sign, const std::string& operand);
  Status test_two(const std::string& left, const std::string& sign, const std::string& right);
  /// The same inside `[[ ]]`, where the right side is a pattern and numbers are expressions.
  Status test_two_extended(const Word& left, const std::string& sign, const Word& right);

  // expansion.cpp
  /// Without splitting or wildcards.
  std::string expand_whole(const Word& word);
  /// The same, with `~` as in an assignment.
  std::string expand_value(const Word& word);

  // files.cpp
  /// Nothing if it is not there.
  std::optional<std::string> read_file(const std::string& name);
  /// Takes all that is left of the standard input.
  std::string read_input();

 private:
  using Action = std::function<void()>;

  struct Loop {
    State broken;
    State continued;
  };

  /// The values of a parameter.
  struct Values {
    Words items;
    /// `@` or `*` for all arguments or elements.
    char spread = '\0';
  };

  // shell.cpp
  Context context() const;
  /// For `eval`, whose lines are not those of any file.
  void run_evaluated(std::string_view text);
  bool spend(std::size_t bytes);
  void spend_on_state();
  /// At the line that is being run.
  void give_up(gaps::Reason reason, std::string detail = {});
  /// For code that is not followed, and may do anything to the shell.
  void lose_track(gaps::Reason reason = gaps::Reason::unfollowed_command);
  void note_lack(Lack lack);
  /// The command fails, and the script goes on unless `set -e` is on.
  void fail(Status status, Stop::Kind kind, std::string name = {});
  /// The shell ends, or the subshell.
  void abort(Stop::Kind kind, std::string name = {});
  /// As an error in a special built-in, which ends a POSIX shell.
  void fail_specially(Stop::Kind kind, std::string name);
  void exit_shell();
  void exit_if_failed();
  bool is_on(const std::string& option) const { return state_.options.contains(option); }
  Dialect dialect() const { return setting_.traits.dialect; }
  bool is_bash() const { return dialect() == Dialect::bash; }

  // flow.cpp
  void run(const Node& node);
  void run_plain(const Node& node);
  void branch(Status condition, const Action& if_true, const Action& if_false);
  /// With `set -e` off.
  void run_tested(const Node& node);
  Status run_condition(const Node& node);
  void run_chain(const Node& node);
  void run_choice(const Node& node, std::size_t first);
  void run_cases(const Node& node, const std::string& value, std::size_t first);
  void run_case(const Node& node, const std::string& value, std::size_t index);
  void run_for_each(const Node& node);
  /// `enter` gives the status that decides on the next round. `is_counted` says that the rounds will end.
  void run_loop(const std::function<Status()>& enter, const Node& body,
                const std::function<bool()>& is_counted);
  void run_counting(const Node& node);
  void run_pipeline(const Node& node);
  /// In a subshell. Gives what it has printed.
  std::string run_apart(const Node& node, std::optional<std::string> input = std::nullopt);
  std::string substitute(const Node& node);
  /// For a function or a sourced file.
  void run_returning(const Action& body);
  void call(const Function& function, Words arguments);
  /// Moves the state there, to go on later.
  void leave_for(State& destination);
  void close_streams(std::size_t inputs, std::size_t outputs);

  // commands.cpp
  void run_simple(const Node& node);
  void run_redirected(const Node& node, const Action& action);
  bool redirect(const Redirection& redirection, std::optional<std::string>& output_file);
  void run_command(const Words& words, bool finds_functions);
  void run_program(const Words& words);
  void record(Words words, bool is_exec, bool is_helper, std::string name = {});
  void print(const std::string& text);

  // effects.cpp
  void note_effects(const Words& words);
  void note_write(const std::string& path);

  // builtins.cpp
  bool is_builtin(const std::string& name) const;
  void run_builtin(const std::string& name, Words words);
  void run_plain_builtin(const std::string& name, const Words& words);
  void run_control(const std::string& name, const Words& words);
  void run_source(const Words& words);
  void run_exec(Words words);
  void run_set(const Words& words);
  bool set_option(const std::string& name, bool is_on);
  void run_shopt(const Words& words);
  void run_shift(const Words& words);
  void run_getopts(const Words& words);
  void run_printf(Words words);
  void describe_command(const std::string& name, const Words& words);
  void change_directory(const std::string& name, Words words);

  // variables.cpp
  std::optional<std::string> special_parameter(const std::string& name);
  /// Null if it may not be changed.
  Variable* writable(const std::string& name);
  void assign(const Assignment& assignment);
  void assign_array(const std::string& name, const Words& values);
  std::optional<Variable::Key> key_of(const std::string& name, const Word& subscript);
  void export_function(const std::string& name);
  void make_local(const std::string& name);
  void run_declaration(const std::string& name, std::span<const Word> written);
  void declare(const std::string& command, const std::string& letters, const Assignment& assignment,
               bool has_value);
  void run_unset(const Words& words);

  // reading.cpp
  void run_read(const Words& words);
  void run_mapfile(const Words& words);

  // conditions.cpp
  Status test(const Words& words);
  Status test_extended(const Node& node);

  // expansion.cpp
  Words expand(std::span<const Word> written);
  std::string expand_pattern(const Word& word);
  /// `is_result` is for the operand of a parameter, whose plain text is split too.
  void expand_into(Fields& fields, const Word& word, bool is_result);
  Word with_home(Word word, bool is_assignment);
  std::string separators();

  // parameters.cpp
  void expand_parameter(Fields& fields, const Part& part);
  Values values_of(const Part& part);
  void expand_default(Fields& fields, const Part& part, const Values& values);
  void edit(const Part& part, Values& values);
  void slice(const Part& part, Values& values);
  void add_values(Fields& fields, const Part& part, const Values& values);

  // files.cpp
  std::string path_of(const std::string& name) const;
  /// Nothing is there for certain if it gives `false`.
  Truth is_there(const std::string& name, std::optional<FileType> type = std::nullopt);
  Truth test_file(char letter, const std::string& name);
  /// Empty if there is none, and unknown if there may be one.
  std::string find_program(const std::string& name, bool must_be_executable = true);
  Words matching_paths(const std::string& pattern);

  // utilities.cpp
  /// Says whether it is one whose work is known. `path` is where it was found.
  bool run_utility(const std::string& path, const Words& words);
  bool make_paths(const std::string& name, const Words& words);
  std::optional<std::string> answer_of(const std::string& path, const std::string& name, const Words& words);

  // conda.cpp
  /// Says whether it was one of conda's commands for the shell.
  bool run_conda(const Words& words);

  const fs::View& view_;
  Setting setting_;
  unsigned user_;
  State state_;
  Outcome outcome_;
  /// Functions point into these.
  std::deque<Script> scripts_;
  /// As the script wrote it. Empty outside any file, as for `sh -c`.
  std::string file_;
  std::string script_path_;
  std::uint32_t line_ = 0;
  /// Where `return`, `break` and `continue` lead, and `exit` in a subshell. Null outside of each.
  State* returned_ = nullptr;
  std::vector<Loop*> loops_;
  State* exited_ = nullptr;
  /// How often a way has left its branch, and how often the script, with success.
  std::size_t escapes_ = 0;
  std::size_t endings_ = 0;
  /// How many enclosing commands test the status, and how many of those are `if`, `while` or `!`.
  int tests_ = 0;
  int conditions_ = 0;
  int substitutions_ = 0;
  /// How many enclosing `&&` lists go on if an earlier link has failed.
  int other_ways_ = 0;
  /// The names that `export` has been given.
  StringSet exports_;
  /// Of the last command substitution in the command that is being expanded.
  std::optional<Status> substituted_;
  /// With the number of commands that had run by then.
  std::vector<std::pair<Lack, std::size_t>> lacks_;
  std::size_t steps_ = 0;
  std::size_t processes_ = 0;
  StringSet aliases_;
  /// The line of the `eval` that is being run, if there is one.
  std::optional<std::uint32_t> evaluated_at_;
  int depth_ = 0;
  std::size_t spent_ = 0;
  bool is_redirecting_ = false;
  bool is_past_limit_ = false;
};

}  // namespace elfcheck::shell
