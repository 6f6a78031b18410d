"""The keywords that `check` and `Session` take, and their two spellings: as a request and as arguments."""

from __future__ import annotations

import os
from typing import Any, Mapping, Sequence, TypedDict, Union

Path = Union[str, "os.PathLike[str]"]


class Options(TypedDict, total=False):
    """docs/library.md describes them.

    A dlopen step is "libz.so.1,lazy", or {"name": "libz.so.1", "lazy": True}.
    One string stands for a list of it.
    """

    root: Path | None
    environment: Mapping[str, str]
    working_directory: Path
    library_path: str | None
    preload: str | None
    dlopen: Sequence[str | Mapping[str, str | bool]]
    additions: Sequence[Mapping[str, Path]]
    imports: Sequence[str]
    recipe_files: Sequence[Path]
    built_in_recipes: bool
    driver: str | None
    gpus: Sequence[str]
    cpu: str
    secure: bool
    with_own_source: bool
    find_links: Sequence[Path]
    platform: str | None
    tag: str | None
    all: bool
    scratch_directory: Path
    ignore: Sequence[str]
    baseline: Path | None
    find_fixes: bool
    jobs: int


_FLAGS = ("lazy", "global", "deepbind", "noload")
_LISTS = {
    "dlopen": "--dlopen",
    "imports": "--import",
    "recipe_files": "--recipe",
    "gpus": "--gpu",
    "find_links": "--find-links",
    "ignore": "--ignore",
    "additions": "--add",
}
_SWITCHES_OFF = {"built_in_recipes": "--no-recipes", "find_fixes": "--no-fixes"}


def _step(text: str) -> dict[str, str | bool]:
    step: dict[str, str | bool] = {}
    # From the end, as a path may hold commas too.
    while True:
        name, comma, flag = text.rpartition(",")
        if not comma or not (flag in (*_FLAGS, "now", "local") or flag.startswith("from=")):
            return {"name": text, **step}
        if flag in _FLAGS:
            step[flag] = True
        elif flag.startswith("from="):
            step["from"] = flag[len("from=") :]
        text = name


def as_request(options: Mapping[str, Any]) -> dict[str, Any]:
    request = {name: value for name, value in options.items() if value is not None}
    for name in _LISTS.keys() & request.keys():
        values = [request[name]] if isinstance(request[name], (str, os.PathLike)) else request[name]
        request[name] = [
            _step(each) if name == "dlopen" and isinstance(each, str) else each for each in values
        ]
    return request


def _word(name: str, value: Any) -> str:
    if name == "dlopen":
        caller = [f"from={value['from']}"] if value.get("from") else []
        return ",".join([value["name"], *(flag for flag in _FLAGS if value.get(flag)), *caller])
    if name == "additions":
        return f"{os.fspath(value['source'])}:{os.fspath(value['destination'])}"
    return str(value) if isinstance(value, int) else str(os.fspath(value))


def as_arguments(request: Mapping[str, Any]) -> list[str]:
    arguments = []
    for name, value in request.items():
        option = "--" + name.replace("_", "-")
        if name in _LISTS:
            arguments += [word for each in value for word in (_LISTS[name], _word(name, each))]
        elif name in _SWITCHES_OFF:
            arguments += [] if value else [_SWITCHES_OFF[name]]
        elif isinstance(value, bool):
            arguments += [option] if value else []
        else:
            arguments += [option, _word(name, value)]
    return arguments
