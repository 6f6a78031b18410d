from typing import Any

import _target

sep = "/"
pathsep = ":"
curdir = extsep = "."
pardir = ".."
join = _target.join
normpath = _target.normalise
normcase = _target.path
realpath = _target.real_path


def exists(path: Any) -> bool:
    return _target.kind_of(path) != ""


def isfile(path: Any) -> bool:
    return _target.kind_of(path) == "file"


def isdir(path: Any) -> bool:
    return _target.kind_of(path) == "folder"


def islink(path: Any) -> bool:
    return _target.read_link(path) != ""


def lexists(path: Any) -> bool:
    return exists(path) or islink(path)


def isabs(path: Any) -> bool:
    return _target.path(path).startswith("/")


def abspath(path: Any) -> str:
    return normpath(path if isabs(path) else join(_target.interpreter().working_directory, path))


def split(path: Any) -> tuple[str, str]:
    head, slash, tail = _target.path(path).rpartition("/")
    return head.rstrip("/") or slash, tail


def dirname(path: Any) -> str:
    return split(path)[0]


def basename(path: Any) -> str:
    return split(path)[1]


def splitext(path: Any) -> tuple[str, str]:
    if "." not in basename(path).lstrip("."):
        return _target.path(path), ""
    root, dot, suffix = _target.path(path).rpartition(".")
    return root, dot + suffix


def expanduser(path: Any) -> Any:
    text = _target.path(path)
    if text != "~" and not text.startswith("~/"):
        return _target.unknown() if text.startswith("~") else text
    # Only a root filesystem comes without HOME, and it is entered as the superuser.
    return (_target.variable("HOME", object()) or "/root") + text[1:]


def expandvars(path: Any) -> Any:
    return _target.unknown() if "$" in _target.path(path) else _target.path(path)
