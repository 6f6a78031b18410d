from typing import Any

import _target

I = IGNORECASE = 2  # noqa: E741
M = MULTILINE = 8
S = DOTALL = 16
U = UNICODE = 32
X = VERBOSE = 64
A = ASCII = 256


class _Match:
    def __init__(self, text: str, spans: Any) -> None:
        self._text = text
        self._spans = spans

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def __getitem__(self, index: Any) -> Any:
        span = self._spans[index]
        return span and self._text[span[0] : span[1]]

    def group(self, index: Any = 0, *others: Any) -> Any:
        return tuple(self[each] for each in (index, *others)) if others else self[index]

    def groups(self) -> Any:
        return tuple(self[index] for index in range(1, len(self._spans)))


class _Pattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern = pattern
        self.flags = flags

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def _find(self, before: str, after: str, text: str, start: int, *end: int) -> Any:
        letters = "".join(
            letter for bit, letter in ((I, "i"), (M, "m"), (S, "s"), (X, "x")) if self.flags & bit
        )
        spans = _target.search(f"{before}(?{letters}:{self.pattern}){after}", text, start)
        return _target.unknown() if end else spans and _Match(text, spans)

    def search(self, string: str, pos: int = 0, *end: int) -> Any:
        return self._find("", "", string, pos, *end)

    def match(self, string: str, pos: int = 0, *end: int) -> Any:
        return self._find(r"\G", "", string, pos, *end)

    def findall(self, string: str) -> Any:
        found = []
        match = self.search(string)
        while match is not None:
            start, end = match._spans[0]
            if start == end:
                return _target.unknown()
            groups = tuple([group or "" for group in match.groups()])
            found.append(groups if len(groups) > 1 else groups[0] if groups else match[0])
            match = self.search(string, end)
        return found

    def fullmatch(self, string: str, pos: int = 0, *end: int) -> Any:
        return self._find(r"\G", r"\z", string, pos, *end)


def compile(pattern: Any, flags: int = 0) -> Any:
    return pattern if isinstance(pattern, _Pattern) else _Pattern(pattern, flags)


def search(pattern: Any, string: str, flags: int = 0) -> Any:
    return compile(pattern, flags).search(string)


def match(pattern: Any, string: str, flags: int = 0) -> Any:
    return compile(pattern, flags).match(string)


def fullmatch(pattern: Any, string: str, flags: int = 0) -> Any:
    return compile(pattern, flags).fullmatch(string)


def findall(pattern: Any, string: str, flags: int = 0) -> Any:
    return compile(pattern, flags).findall(string)


def escape(pattern: str) -> str:
    return r"\Q" + pattern + r"\E"
