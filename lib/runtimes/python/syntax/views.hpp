// The children of a node by name, mostly as Python's own `ast` has them. tree.hpp says which may be null.
#pragma once

#include "python/syntax/tree.hpp"

namespace elfcheck::python::ast {

using Nodes = std::span<const Node* const>;

/// Of the kinds that have just one child: a return, an attribute, a keyword, a parameter's default and so on.
inline const Node* value_of(const Node& node) { return node[0]; }

struct Assign {
  explicit Assign(const Node& node) : value(node[0]), targets(node.children.subspan(1)) {}
  const Node* value;
  Nodes targets;
};

/// Also an assignment expression.
struct AugmentedAssign {
  explicit AugmentedAssign(const Node& node) : target(node[0]), value(node[1]) {}
  const Node* target;
  const Node* value;
};

struct AnnotatedAssign {
  explicit AnnotatedAssign(const Node& node) : target(node[0]), annotation(node[1]), value(node[2]) {}
  const Node* target;
  const Node* annotation;
  const Node* value;
};

struct Raise {
  explicit Raise(const Node& node) : exception(node[0]), cause(node[1]) {}
  const Node* exception;
  const Node* cause;
};

struct Assert {
  explicit Assert(const Node& node) : test(node[0]), message(node[1]) {}
  const Node* test;
  const Node* message;
};

struct Alias {
  explicit Alias(const Node& node) : name(node.text), as_name(node[0]) {}
  std::string_view name;
  const Node* as_name;

  std::string_view bound_name() const {
    return as_name != nullptr ? as_name->text : name.substr(0, name.find('.'));
  }
};

/// The statement or the expression.
struct If {
  explicit If(const Node& node) : test(node[0]), body(node[1]), orelse(node[2]) {}
  const Node* test;
  const Node* body;
  const Node* orelse;
};

/// A `for`, which has a target and an iterable, or a `while`, which has a test.
struct Loop {
  explicit Loop(const Node& node)
      : target(node.kind == Syntax::for_ ? node[0] : nullptr),
        iterable(node.kind == Syntax::for_ ? node[1] : nullptr),
        test(node.kind == Syntax::while_ ? node[0] : nullptr),
        body(node[node.children.size() - 2]),
        orelse(node.children.back()) {}
  const Node* target;
  const Node* iterable;
  const Node* test;
  const Node* body;
  const Node* orelse;
};

struct With {
  explicit With(const Node& node) : body(node[0]), items(node.children.subspan(1)) {}
  const Node* body;
  Nodes items;
};

struct WithItem {
  explicit WithItem(const Node& node) : context(node[0]), target(node[1]) {}
  const Node* context;
  const Node* target;
};

struct Try {
  explicit Try(const Node& node)
      : body(node[0]), orelse(node[1]), finalbody(node[2]), handlers(node.children.subspan(3)) {}
  const Node* body;
  const Node* orelse;
  const Node* finalbody;
  Nodes handlers;
};

struct Handler {
  explicit Handler(const Node& node) : type(node[0]), body(node[1]) {}
  const Node* type;
  const Node* body;
};

struct Match {
  explicit Match(const Node& node) : subject(node[0]), cases(node.children.subspan(1)) {}
  const Node* subject;
  Nodes cases;
};

struct Case {
  explicit Case(const Node& node) : pattern(node[0]), guard(node[1]), body(node[2]) {}
  const Node* pattern;
  const Node* guard;
  const Node* body;
};

/// A function, a lambda or a class.
struct Definition {
  explicit Definition(const Node& node)
      : signature(node[0]), body(node[1]), decorators(node.children.subspan(2)) {}
  /// The parameters, or the bases.
  const Node* signature;
  const Node* body;
  Nodes decorators;
};

struct Field {
  explicit Field(const Node& node) : value(node[0]), format(node[1]) {}
  const Node* value;
  const Node* format;
};

struct Subscript {
  explicit Subscript(const Node& node) : value(node[0]), index(node[1]) {}
  const Node* value;
  const Node* index;
};

struct Slice {
  explicit Slice(const Node& node) : lower(node[0]), upper(node[1]), step(node[2]) {}
  const Node* lower;
  const Node* upper;
  const Node* step;
};

struct Call {
  explicit Call(const Node& node) : callee(node[0]), arguments(node.children.subspan(1)) {}
  const Node* callee;
  Nodes arguments;
};

struct Binary {
  explicit Binary(const Node& node) : left(node[0]), right(node[1]) {}
  const Node* left;
  const Node* right;
};

struct Compare {
  explicit Compare(const Node& node) : left(node[0]), comparands(node.children.subspan(1)) {}
  const Node* left;
  Nodes comparands;
};

struct Comprehension {
  explicit Comprehension(const Node& node) : element(node[0]), clauses(node.children.subspan(1)) {}
  const Node* element;
  Nodes clauses;
};

struct Clause {
  explicit Clause(const Node& node)
      : target(node[0]), iterable(node[1]), conditions(node.children.subspan(2)) {}
  const Node* target;
  const Node* iterable;
  Nodes conditions;
};

}  // namespace elfcheck::python::ast
