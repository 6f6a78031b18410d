"""Turns CPython's `ast` into the tree that python/syntax/tree.hpp describes. Runs on Python 3.8 too.

A node is [kind, line, variant, text, child...]. Its line is None where `ast` has none to compare with.
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Node = list[Any]
    Expected = Node | None

MAX_NESTED_BRANCHES = 40
POSITIONAL_ONLY, EITHER, KEYWORD_ONLY, REST, KEYWORD_REST = range(5)

OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "And": "and", "Or": "or",
    "Not": "not", "Invert": "~", "UAdd": "+", "USub": "-", "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=",
    "Gt": ">", "GtE": ">=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in", "Pow": "**",
}  # fmt: skip

# The kind, and the fields that give the children in order.
PLAIN = {
    "Expr": "expression_statement value",
    "Assign": "assign value targets",
    "AugAssign": "augmented_assign target value",
    "AnnAssign": "annotated_assign target annotation value",
    "Delete": "delete targets",
    "Pass": "pass",
    "TypeAlias": "pass",
    "Break": "break",
    "Continue": "continue",
    "Return": "return value",
    "Raise": "raise exc cause",
    "Assert": "assert test msg",
    "Import": "import names",
    "withitem": "with_item context_expr optional_vars",
    "Match": "match subject cases",
    "MatchOr": "pattern_or patterns",
    "Tuple": "tuple elts",
    "ExtSlice": "tuple dims",
    "List": "list elts",
    "Set": "set elts",
    "Starred": "starred value",
    "Subscript": "subscript value slice",
    "Slice": "slice lower upper step",
    "UnaryOp": "unary operand",
    "BinOp": "binary left right",
    "BoolOp": "boolean values",
    "IfExp": "conditional test body orelse",
    "Lambda": "lambda args body",
    "NamedExpr": "named target value",
    "Await": "await value",
    "Yield": "yield value",
    "YieldFrom": "yield_from value",
    "ListComp": "list_comprehension elt generators",
    "SetComp": "set_comprehension elt generators",
    "GeneratorExp": "generator elt generators",
}


def kind_of(source: Any) -> str:
    return type(source).__name__


def node(kind: str, source: Any, *children: Expected, text: Any = "", variant: int = 0) -> Node:
    return [kind, getattr(source, "lineno", None), variant, text, *children]


def each(sources: Iterable[Any]) -> list[Expected]:
    return [convert(source) for source in sources]


def block(statements: list[Any]) -> Expected:
    return node("block", None, *each(statements)) if statements else None


def name(text: str | None) -> Expected:
    return node("name", None, text=text) if text else None


def without_lines(tree: Expected) -> Expected:
    return tree and [tree[0], None, tree[2], tree[3], *map(without_lines, tree[4:])]


def has_yield(source: Any) -> bool:
    if kind_of(source) in ("Yield", "YieldFrom"):
        return True
    has_scope = kind_of(source) in ("FunctionDef", "AsyncFunctionDef", "ClassDef", "Lambda")
    inside = (source.body if isinstance(source.body, list) else [source.body]) if has_scope else []
    return any(has_yield(child) for child in ast.iter_child_nodes(source) if child not in inside)


def is_async(source: Any) -> int:
    return int(kind_of(source).startswith("Async"))


def definition(kind: str, source: Any, signature: Expected) -> Node:
    body = node("block", None, *each(source.body), variant=int(any(map(has_yield, source.body))))
    decorators = each(source.decorator_list)
    return node(kind, source, signature, body, *decorators, text=source.name, variant=is_async(source))


def arguments(positional: list[Any], keywords: list[Any]) -> list[Expected]:
    def place(source: Any) -> tuple[int, int]:
        value = source.value if kind_of(source) == "keyword" else source
        return value.lineno, value.col_offset

    return each(sorted(positional + keywords, key=place))


def parameters(source: Any) -> Node:
    leading = [(one, POSITIONAL_ONLY) for one in source.posonlyargs] + [(one, EITHER) for one in source.args]
    trailing = [(one, KEYWORD_ONLY) for one in source.kwonlyargs]
    listed = [*leading, (source.vararg, REST), *trailing, (source.kwarg, KEYWORD_REST)]
    defaults = [None] * (len(leading) - len(source.defaults)) + [
        *source.defaults,
        None,
        *source.kw_defaults,
        None,
    ]
    children = [
        node("parameter", one, convert(defaults[index]), text=one.arg, variant=passing)
        for index, (one, passing) in enumerate(listed)
        if one
    ]
    return node("parameters", None, *children)


def if_statement(source: Any) -> Node:
    branches = [source]
    while len(rest := branches[-1].orelse) == 1 and kind_of(rest[0]) == "If":
        if rest[0].col_offset != source.col_offset:
            break
        branches.append(rest[0])
    if len(branches) <= MAX_NESTED_BRANCHES:
        return node("if", source, convert(source.test), block(source.body), block(source.orelse))
    cases = [node("case", one, name("_"), convert(one.test), block(one.body)) for one in branches]
    if rest:
        cases.append(node("case", None, name("_"), None, block(rest)))
    return node("match", source, node("constant", source, text="None"), *cases)


def try_statement(source: Any) -> Node:
    blocks = block(source.body), block(source.orelse), block(source.finalbody)
    return node("try", source, *blocks, *each(source.handlers), variant=int(kind_of(source) == "TryStar"))


def constant(source: Any) -> Node:
    value = source.value
    if value is None or value is ... or isinstance(value, bool):
        return node("constant", source, text="..." if value is ... else str(value))
    return node({"str": "string", "bytes": "bytes"}.get(kind_of(value), "number"), source, text=value)


def formatted_string(source: Any) -> Node:
    parts: list[Any] = []
    for part in source.values:
        if kind_of(part) != "Constant":
            # Before PEP 701 a field was parsed apart from its file, and its lines were guesses.
            parts.append(convert(part) if sys.version_info >= (3, 12) else without_lines(convert(part)))
        elif parts and parts[-1][0] == "string":
            parts[-1][3] += part.value
        elif part.value:
            parts.append(node("string", None, text=part.value))
    return node("formatted_string", source, *parts, variant=int(kind_of(source) == "TemplateStr"))


def field(source: Any) -> Node:
    spec = convert(source.format_spec)
    if spec and spec[0] == "string":
        spec = node("formatted_string", None, spec)
    return node(
        "field", source, convert(source.value), without_lines(spec), variant=max(source.conversion, 0)
    )


def comparison(source: Any) -> Node:
    rest = [
        node("comparand", None, convert(right), text=OPERATORS[kind_of(source.ops[index])])
        for index, right in enumerate(source.comparators)
    ]
    return node("comparison", source, convert(source.left), *rest)


def other_pattern(source: Any) -> Expected:
    if kind_of(source) == "MatchAs" and source.pattern is None:
        return name(source.name or "_")
    return node("pattern_other", source, text=source)


# Keys are names of `ast` classes, less any Async.
SPECIAL: dict[str, Callable[[Any], Expected]] = {
    "NoneType": lambda s: None,
    "Module": lambda s: node("block", None, *each(s.body)),
    "Global": lambda s: node("global", s, *map(name, s.names)),
    "Nonlocal": lambda s: node("nonlocal", s, *map(name, s.names)),
    "ImportFrom": lambda s: node("import_from", s, *each(s.names), text="." * s.level + (s.module or "")),
    "alias": lambda s: node("alias", s, name(s.asname), text=s.name),
    "If": if_statement,
    "While": lambda s: node("while", s, convert(s.test), block(s.body), block(s.orelse)),
    "For": lambda s: node(
        "for", s, *each([s.target, s.iter]), block(s.body), block(s.orelse), variant=is_async(s)
    ),
    "With": lambda s: node("with", s, block(s.body), *each(s.items), variant=is_async(s)),
    "Try": try_statement,
    "TryStar": try_statement,
    "ExceptHandler": lambda s: node("handler", s, convert(s.type), block(s.body), text=s.name or ""),
    "match_case": lambda s: node("case", s, convert(s.pattern), convert(s.guard), block(s.body)),
    "FunctionDef": lambda s: definition("function", s, convert(s.args)),
    "ClassDef": lambda s: definition("class", s, node("arguments", s, *arguments(s.bases, s.keywords))),
    "arguments": parameters,
    "Name": lambda s: node("name", s, text=s.id),
    "Constant": constant,
    "JoinedStr": formatted_string,
    "TemplateStr": formatted_string,
    "FormattedValue": field,
    "Interpolation": field,
    "Dict": lambda s: node("dict", s, *each(x for i, key in enumerate(s.keys) for x in (key, s.values[i]))),
    "Attribute": lambda s: node("attribute", s, convert(s.value), text=s.attr),
    "Index": lambda s: convert(s.value),
    "Call": lambda s: node("call", s, convert(s.func), *arguments(s.args, s.keywords)),
    "keyword": lambda s: node("keyword", s, convert(s.value), text=s.arg or ""),
    "Compare": comparison,
    "DictComp": lambda s: node(
        "dict_comprehension", s, node("tuple", None, *each([s.key, s.value])), *each(s.generators)
    ),
    "comprehension": lambda s: node("clause", s, *each([s.target, s.iter, *s.ifs]), variant=s.is_async),
    "MatchValue": lambda s: convert(s.value),
    "MatchSingleton": constant,
    "MatchAs": other_pattern,
    "MatchClass": other_pattern,
    "MatchMapping": other_pattern,
    "MatchSequence": other_pattern,
}


def convert(source: Any) -> Expected:
    kind = kind_of(source).replace("Async", "")
    if kind in SPECIAL:
        return SPECIAL[kind](source)
    our_kind, *fields = PLAIN[kind].split()
    values = [getattr(source, field_name) for field_name in fields]
    children = [child for value in values for child in (value if isinstance(value, list) else [value])]
    operator = OPERATORS[kind_of(source.op)] if hasattr(source, "op") else ""
    return node(our_kind, source, *each(children), text=operator)
