import os
from typing import Any

import _target


def _expand(folder: str, parts: list[str], recursive: bool) -> Any:
    if not parts:
        yield folder
        return
    part = parts[0]
    if recursive and part == "**":
        for beneath, _, _ in os.walk(folder or "."):
            yield from _expand(beneath, parts[1:] or ["*"], recursive)
    elif "*" in part or "?" in part or "[" in part:
        for name in _target.list_folder(folder, part):
            if part.startswith(".") or not name.startswith("."):
                yield from _expand(_target.join(folder, name), parts[1:], recursive)
    elif os.path.lexists(_target.join(folder, part)):
        yield from _expand(_target.join(folder, part), parts[1:], recursive)


def iglob(pathname: Any, *, root_dir: Any = None, recursive: bool = False, **options: Any) -> Any:
    if root_dir is not None:
        return _target.unknown()
    pattern = _target.path(pathname)
    # What comes before the first wildcard needs no search.
    folder = os.path.dirname(pattern.partition("*")[0].partition("?")[0].partition("[")[0])
    return _expand(folder, pattern.removeprefix(folder).lstrip("/").split("/"), recursive)


def glob(pathname: Any, **options: Any) -> list[str]:
    return list(iglob(pathname, **options))


def escape(pathname: Any) -> str:
    return _target.path(pathname).replace("[", "[[]").replace("*", "[*]").replace("?", "[?]")
