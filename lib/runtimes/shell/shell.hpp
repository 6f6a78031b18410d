// Works out what a shell script does to its variables, and what it goes on to start, without running it.
#pragma once

#include <memory>

#include "fs/view.hpp"
#include "shell/dialect.hpp"
#include "shell/state.hpp"
#include "support/gap.hpp"
#include "support/variables.hpp"

namespace elfcheck::shell {

inline constexpr std::size_t kMaxScriptSize = std::size_t{256} << 10;
/// In bytes handled.
inline constexpr std::size_t kMaxWork = std::size_t{64} << 20;
/// In a gap, in the place of a variable's name.
inline constexpr const char* kWorkingFolder = "the working folder";

/// What a process hands on to the next.
struct Context {
  Variables variables;
  std::string directory = "/";
  /// The variables whose values are known only in part. They hold the known entries. PWD stands for the
  /// folder.
  std::vector<std::string> uncertain;
  unsigned user = 0;
};

struct Command {
  Words words;
  Context context;
  /// What `exec -a` gives it as argv[0].
  std::string name;
  bool is_exec = false;
  /// The script comes to it whatever cannot be told.
  bool is_certain = false;
  /// A standard utility, or a program whose output the script takes.
  bool is_helper = false;
  bool is_captured = false;
  /// Something has run before it that may have changed files.
  bool follows_changes = false;
};

/// A variable or file that the script looked for in vain, and that a container may be given when it starts.
struct Lack {
  bool is_file = false;
  std::string name;

  bool operator==(const Lack&) const = default;
};

struct Setting {
  Traits traits;
  /// $0.
  std::string name = "sh";
  Words arguments;
  /// These are taken to be there, with contents that are not known.
  std::vector<Lack> given;
  /// The programs that a runtime brings.
  Words mounted;
};

struct Outcome {
  /// Where the script ended.
  Context context;
  /// The programs that it starts, in order.
  std::vector<Command> commands;
  std::optional<Stop> stop;
  /// It has run its last line.
  bool has_reached_end = false;
  /// Those shortly before the stop, in order.
  std::vector<Lack> lacks;
  /// What this shell does not have, and the script went on without.
  std::vector<Stop> passed_over;
  std::vector<gaps::Gap> gaps;
  /// The files that are there and could not be read.
  Words unread;
  /// Those that it has read, and the programs that it has found.
  std::set<std::string> files;
  std::size_t work = 0;
};

class Interpreter;

class Shell {
 public:
  Shell(const fs::View& view, const Context& context, Setting setting = {});
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  void run(std::string_view script);
  /// Does nothing for a file that is not there.
  void source(const std::string& path);
  /// As `conda activate`, for an environment's name or folder.
  void activate_conda(const std::string& environment);

  std::size_t count_commands() const;
  /// Ends the script.
  Outcome finish();

 private:
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace elfcheck::shell
