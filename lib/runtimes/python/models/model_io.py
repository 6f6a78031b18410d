import builtins
from typing import Any

import _target


class _File:
    """Its text is not known, so that nothing of a private file can reach a report or a snapshot."""

    def __init__(self, text: Any) -> None:
        self._text = text

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: Any) -> None: ...

    def __iter__(self) -> Any:
        return self._text.splitlines()

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def read(self) -> Any:
        return self._text

    def readlines(self) -> Any:
        return self._text.splitlines()


def open(file: Any, mode: str = "r", *args: Any, **options: Any) -> _File:
    if _target.path(file) == "/proc/self/maps":
        return _File(_target.mapped_files())
    if "r" in mode and not _target.kind_of(file):
        raise FileNotFoundError(f"[Errno 2] No such file or directory: {_target.path(file)!r}")
    is_source = _target.path(file).endswith(".py")
    return _File(vars(builtins)["_SourceText"](file) if is_source else _target.unknown())
