// As much of the shell's grammar as entry scripts and activation scripts use.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::shell {

using Words = std::vector<std::string>;

struct Node {
  enum class Kind {
    /// `words`, as written.
    simple,
    /// The parts in turn.
    list,
    /// `words` has the && or || before each part but the first.
    chain,
    /// A pipeline, brackets or a background job: what it does to the shell is lost.
    subshell,
    negation,
    /// Conditions and branches alternately, and perhaps one last branch.
    choice,
    /// `words` has the variable and then its values.
    for_each,
    /// while, until, and a `for` that counts.
    loop,
    /// `words` has the value. Each part is a list whose `words` are its patterns.
    cases,
    /// `words` has the name.
    function,
  };
  Kind kind = Kind::list;
  Words words;
  std::vector<Node> parts;
};

/// Nothing if it is not understood, or nests deeper than 40.
std::optional<Node> parse(std::string_view script);

/// The length of the quotation or `$` expansion that `text` starts with, or else 1.
std::size_t unit_length(std::string_view text, int depth = 0);

}  // namespace elfcheck::shell
