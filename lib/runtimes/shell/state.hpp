// All that a script can change. Where a condition cannot be told, both ways are run and their states merged.
#pragma once

#include <map>
#include <set>

#include "shell/syntax.hpp"
#include "shell/unknown.hpp"

namespace elfcheck::shell {

struct Variable {
  /// An array's index, or an associative array's key.
  using Key = std::pair<std::int64_t, std::string>;

  /// A plain variable has the element zero, if it is set.
  std::map<Key, std::string> elements;
  bool is_exported = false;
  /// Only some ways have exported it.
  bool may_be_private = false;
  bool may_be_unset = false;
  bool is_readonly = false;
  bool is_array = false;
  bool is_associative = false;
  bool is_integer = false;

  std::optional<std::string> value() const;
  Words values() const;
  bool operator==(const Variable&) const = default;
};

using VariableTable = std::map<std::string, Variable>;

/// Why a script ends before it has started anything.
struct Stop {
  enum class Kind {
    /// `exit`, a test that fails under `set -e`, or `${NAME:?}`.
    refusal,
    unset_variable,
    missing_file,
    missing_command,
    /// What is written for another shell, or with Windows line endings.
    unsupported,
    /// Any other command or expansion that fails.
    failure,
  };
  Kind kind = Kind::refusal;
  /// Of the variable, file, command or construct. No other text of the script is kept.
  std::string name;
  std::string file;
  std::uint32_t line = 0;
  /// Nothing that is given or mounted at run time, and no program that ran before, can prevent it.
  bool is_certain = false;
  /// It is the last program that the script tried to start.
  bool is_of_program = false;

  bool operator==(const Stop&) const = default;
};

struct Function {
  const Node* body = nullptr;
  std::string file;

  bool operator==(const Function&) const = default;
};

/// A path that the script has made or changed.
struct Written {
  enum class Kind { file, folder, unknown };
  Kind kind = Kind::file;
  std::string text;

  bool operator==(const Written&) const = default;
};

struct State {
  using Hidden = std::map<std::string, std::optional<Variable>>;

  /// False after an `exit`, `exec`, `return`, `break` or `continue`.
  bool is_alive = false;
  VariableTable variables;
  /// For each running function, what its local variables hide.
  std::vector<Hidden> hidden;
  std::map<std::string, Function> functions;
  Words arguments;
  /// The long names of those that are on, such as "errexit" and "nullglob".
  std::set<std::string> options;
  std::string directory;
  bool is_directory_known = true;
  Words directory_stack;
  Status status = 0;
  /// Why the last command failed.
  Stop cause;
  /// What is left to read, and what has been printed, with one for each redirection that is open.
  Words inputs{unknown()};
  Words outputs{""};
  std::map<std::string, Written> written;

  /// How many conditions that cannot be told lead here.
  int doubts = 0;
  /// Only the failure of a program leads here.
  bool is_fallback = false;
  /// Code that was not followed may have set any variable, and defined any function.
  bool is_open = false;
  bool may_have_changed_files = false;
  bool may_have_installed = false;

  /// Afterwards it stands for both.
  void merge(State other);
  bool operator==(const State&) const = default;
};

bool is_search_path(std::string_view name);

}  // namespace elfcheck::shell
