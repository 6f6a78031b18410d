// The syntax tree of a Python 3.8 to 3.14 source file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace elfcheck::python {

/// Beside each kind stand its children in order. `x?` may be null, and `x...` is any number of them.
enum class Syntax : std::uint8_t {
  // Statements.
  block,                 // statement...
  expression_statement,  // value
  assign,                // value, target...
  augmented_assign,      // target, value; `text` is the operator without its =
  annotated_assign,      // target, annotation, value?
  delete_,               // target...
  pass,                  // Also stands for a `type` statement
  break_,
  continue_,
  return_,      // value?
  raise,        // exception?, cause?
  assert_,      // test, message?
  global,       // name...
  nonlocal,     // name...
  import,       // alias...
  import_from,  // alias...; `text` is the module with its leading dots
  alias,        // name?, which follows `as`; `text` is the dotted name, or *
  if_,          // test, block, block?; an elif is an if_ alone in the second block
  while_,       // test, block, block?
  for_,         // target, iterable, block, block?
  with,         // block, with_item...
  with_item,    // value, target?
  try_,         // block, else block?, finally block?, handler...
  handler,      // type?, block; `text` is the name after `as`
  match,        // subject, case_...
  case_,        // pattern, guard?, block
  function,     // parameters, body, decorator...; `text` is the name
  class_,       // arguments, body, decorator...; `text` is the name
  body,         // None: Tree::block_of parses it. `text` is its source, and `variant` how deep it lies
  parameters,   // parameter...
  parameter,    // default?; `text` is the name, and `variant` a Passing
  arguments,    // The arguments as in a call

  // Expressions.
  name,                // `text`
  number,              // `text` as written
  string,              // `text` is the value in UTF-8, with escapes decoded and neighbours joined.
                       // \N{...} is U+FFFD
  bytes,               // Likewise
  constant,            // `text` is None, True, False or ...
  formatted_string,    // (string or field)...; `variant` is 1 for a t-string
  field,               // value, format?, which is a formatted_string; `variant` is 'r', 's', 'a' or 0
  tuple,               // item...
  list,                // item...
  set,                 // item...
  dict,                // (key?, value)...; a null key is **
  starred,             // value
  attribute,           // value; `text` is the name
  subscript,           // value, index
  slice,               // lower?, upper?, step?
  call,                // callee, (value, starred or keyword)...
  keyword,             // value; `text` is the name, and empty for **
  unary,               // operand; `text` is not, -, + or ~
  binary,              // left, right; `text` is the operator
  boolean,             // operand...; `text` is and or or
  comparison,          // left, comparand...
  comparand,           // right; `text` is the operator, with one space in "not in" and "is not"
  conditional,         // test, value if true, value if false
  lambda,              // parameters, value
  named,               // name, value
  await,               // value
  yield,               // value?
  yield_from,          // value
  list_comprehension,  // element, clause...
  set_comprehension,   // element, clause...
  generator,           // element, clause...
  dict_comprehension,  // tuple of key and value, clause...
  clause,              // target, iterable, condition...

  // A pattern is an expression for a literal or a dotted name, a name for a capture or _, or one of these.
  pattern_or,     // pattern...
  pattern_other,  // None; `text` is its source
};

enum class Passing : std::uint8_t { positional_only, either, keyword_only, rest, keyword_rest };

struct Node {
  Syntax kind = Syntax::pass;
  /// As the kind says. For function, for_, with and clause, 1 if it is async; for try_, 1 with except*; for
  /// the block of a body, 1 if it makes its function a generator.
  std::uint8_t variant = 0;
  /// Of the tree from here down. A loop can build a chain such as a.b.c, so the parser's own depth is no
  /// bound.
  std::uint16_t height = 0;
  /// From 1. That of `def` or `class`, not of a decorator.
  std::uint32_t line = 0;
  std::string_view text;
  std::span<const Node* const> children;

  const Node* operator[](std::size_t index) const { return children[index]; }
};

/// Owns its nodes and their text. Safe for several threads. No tree is more than kMaxDepth deep, counted from
/// the module's block or a body's, so a walk over it may recurse.
class Tree {
 public:
  static constexpr std::size_t kMaxDepth = 200;
  /// An `if` with more branches becomes a match on None whose cases are `_` with the tests as guards.
  static constexpr std::size_t kMaxNestedBranches = 40;
  /// A longer chain is cut into groups at a + or a |, as if they stood in parentheses.
  static constexpr std::size_t kMaxNestedOperands = 64;

  /// Takes a file's bytes, with any line endings, and the encoding that a mark or a coding line gives.
  explicit Tree(std::string source);
  ~Tree();

  /// Null if the file is broken or too deeply nested; error() then gives the line and the cause.
  const Node* module() const;
  const std::string& error() const;
  std::string_view source() const;

  /// Parses the body of a function or a class when it is first asked for. Null if it is broken.
  const Node* block_of(const Node& body) const;
  /// For a look at a block that may never be run. Its nodes last only for the call, which is not made if it
  /// is broken.
  void visit_block_of(const Node& body, const std::function<void(const Node& block)>& visit) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace elfcheck::python
