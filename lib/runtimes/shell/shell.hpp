// Works out what a shell script does to its variables, and what it goes on to start, without running it.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "fs/view.hpp"
#include "shell/syntax.hpp"
#include "support/gap.hpp"
#include "support/variables.hpp"

namespace elfcheck::shell {

/// Stands in a word for what only running the script would tell. No real variable can hold it.
inline constexpr char kUnknown = '\0';

inline bool is_known(std::string_view text) { return text.find(kUnknown) == std::string_view::npos; }

/// What a process hands on to the next.
struct Context {
  Variables variables;
  std::string directory = "/";
  /// The variables whose values are known only in part. They hold the known entries.
  std::vector<std::string> uncertain;
  unsigned user = 0;
};

struct Command {
  Words words;
  Context context;
  bool is_exec = false;
  /// It passes on the script's own arguments.
  bool has_arguments = false;
  /// The script comes to it whatever cannot be told.
  bool is_certain = false;
  /// Something has run before it that may have changed files.
  bool follows_changes = false;
};

class Shell {
 public:
  Shell(const fs::View& view, const Context& context, std::string name = "sh", Words arguments = {});

  void run(std::string_view script);
  /// Does nothing for a file that is not there.
  void source(const std::string& path);
  /// As `conda activate`, for an environment's name or folder.
  void activate_conda(const std::string& environment);

  Context context() const;
  /// The programs that it starts, in order.
  const std::vector<Command>& commands() const { return commands_; }
  /// Where a file could not be read or understood, or a limit was reached.
  const std::vector<gaps::Gap>& gaps() const { return gaps_; }

 private:
  /// Ordered, so that AND is the least and OR the greatest.
  enum class Truth {
    no,
    unknown,
    /// A program outside a condition: it is taken to succeed, or the script would have nothing to start.
    presumed,
    yes,
  };
  enum class Flow { goes_on, returned, ended };

  // shell.cpp
  Truth run(const Node& node);
  Truth run_if(Truth condition, const Node& node);
  Truth run_chain(const Node& node);
  void run_fallback(const Node& node);
  void doubt_changes_since(const Variables& before);
  /// For a copy of the variables.
  bool spend_on_variables();
  void run_choice(const Node& node);
  void run_cases(const Node& node);
  Truth run_apart(const Node& node);
  Truth call(const Node& body, const Words& arguments);
  void assign(const std::string& name, std::optional<std::string> value);

  // commands.cpp
  Truth run_simple(const Words& written);
  std::optional<Truth> run_builtin(const Words& words, bool has_arguments);
  bool declare(const Words& words);
  bool print(const Words& words);
  Truth test(std::span<const std::string> words, bool is_extended) const;
  std::string find_program(const std::string& name) const;
  void start(Words words, bool is_exec, bool has_arguments);

  // words.cpp
  Words expand(const Words& written);
  std::string expand_whole(std::string_view written);
  /// Takes the parentheses too. The elements are kept as one value, with a separator after each.
  std::string expand_array(std::string_view written);
  Words matches_of(const std::string& pattern) const;
  void expand_into(Words& fields, std::string_view written, bool splits, bool is_quoted);
  std::string expand_parameter(std::string_view inside);
  std::string output_of(std::string_view script);
  std::optional<std::string> look_up(const std::string& name);

  std::string path_of(const std::string& name) const;
  bool spend(std::size_t bytes);
  /// In the file that is being run.
  void give_up(gaps::Reason reason);

  const fs::View& view_;
  Variables values_;
  std::set<std::string> exported_;
  std::string directory_;
  unsigned user_;
  std::string name_;
  std::string file_;
  /// Absolute. Empty outside any file, as for `sh -c`.
  std::string script_path_;
  Words arguments_;
  std::map<std::string, std::shared_ptr<const Node>> functions_;
  std::vector<Command> commands_;
  std::string output_;
  Flow flow_ = Flow::goes_on;
  /// How many of the enclosing conditions cannot be told.
  int doubts_ = 0;
  int conditions_ = 0;
  int subshells_ = 0;
  int depth_ = 0;
  std::size_t spent_ = 0;
  bool may_have_returned_ = false;
  bool may_have_changed_files_ = false;
  std::vector<gaps::Gap> gaps_;
};

}  // namespace elfcheck::shell
