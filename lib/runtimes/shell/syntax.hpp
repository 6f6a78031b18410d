// The grammar of POSIX sh, with what bash and busybox add to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::shell {

using Words = std::vector<std::string>;

enum class Dialect { bash, dash, busybox };

struct Node;
struct Part;
/// As it is written, before any expansion.
using Word = std::vector<Part>;

struct Part {
  enum class Kind {
    text,
    /// `text` is its name.
    parameter,
    /// `$(…)` or backquotes.
    command,
    /// `$((…))`, with one operand.
    arithmetic,
    /// `<(…)` or `>(…)`, whose first character is the `text`.
    process,
    /// `(…)` after an equals sign. The operands are its elements.
    array,
    /// A `${…}` that this shell refuses once it comes to it.
    bad,
  };
  Kind kind = Kind::text;
  bool is_quoted = false;
  std::string text;
  /// `#` or `!` before a parameter's name.
  char prefix = '\0';
  /// Such as `:-` or `%%`.
  std::string operation;
  std::vector<Word> operands;
  /// None or one.
  std::vector<Word> subscript;
  std::shared_ptr<const Node> command;
};

struct Redirection {
  int descriptor = 0;
  std::string operation;
  /// Shared, since a here-document is read only after the rest of its line.
  std::shared_ptr<Word> target;
};

struct Node {
  enum class Kind {
    simple,
    list,
    /// `operators` has the && or || before each part but the first.
    chain,
    pipeline,
    subshell,
    background,
    negation,
    /// Conditions and branches alternately, and perhaps one last branch.
    choice,
    /// `words` has the variable and then its values.
    for_each,
    /// `words` has the three expressions of bash's `for ((…))`.
    counting,
    /// A condition and a body.
    while_loop,
    until_loop,
    /// `words` has the value. Each part is a list whose `words` are its patterns, and whose one operator ends
    /// it.
    cases,
    /// `words` has the name.
    function,
    /// `[[ … ]]`.
    extended_test,
    /// `((…))`.
    arithmetic,
  };
  Kind kind = Kind::list;
  std::uint32_t line = 0;
  std::vector<Word> words;
  std::vector<Node> parts;
  Words operators;
  std::vector<Redirection> redirections;
};

inline constexpr const char* kWindowsLineEndings = "Windows line endings";

struct SyntaxError {
  std::uint32_t line = 0;
  /// What the shell is known to refuse, such as "an array". Empty if the fault may be this parser's.
  std::string construct;
};

/// A shell reads a line at a time, so the commands before an error do run.
struct Script {
  Node commands;
  std::optional<SyntaxError> error;
};

Script parse(std::string_view text, Dialect dialect);

struct Assignment {
  std::string name;
  /// None or one.
  std::vector<Word> subscript;
  bool appends = false;
  Word value;
};

std::optional<Assignment> as_assignment(const Word& word, Dialect dialect);

/// Its text if nothing in it is quoted or expanded, and else nothing.
std::string_view plain_text(const Word& word);
bool is_name(std::string_view text);

}  // namespace elfcheck::shell
