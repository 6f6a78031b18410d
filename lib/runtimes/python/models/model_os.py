import os.path
from typing import Any

import _target

_ABSENT = ("add_dll_directory", "startfile", "O_BINARY")

name = "posix"
sep = "/"
altsep = None
pathsep = ":"
curdir = extsep = "."
pardir = ".."
linesep = "\n"
RTLD_LOCAL = 0
RTLD_LAZY = 1
RTLD_NOW = 2
RTLD_NOLOAD = 4
RTLD_DEEPBIND = 8
RTLD_GLOBAL = 0x100
RTLD_NODELETE = 0x1000


class PathLike: ...


class _Environment:
    """The loader has read its own variables before any of this runs, so a change does not reach it."""

    _known = object()

    def get(self, key: str, default: Any = None) -> Any:
        value = _target.variable(key, self._known)
        return default if value is None else value

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> Any:
        if key not in self:
            raise KeyError(repr(key))
        return self.get(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self.get(key)
        setattr(self._known, key, value)
        _target.set_variable(key, value)

    def __delitem__(self, key: str) -> None:
        self[key] = None

    def setdefault(self, key: str, default: str) -> Any:
        self[key] = self.get(key, default)
        return self.get(key)

    def pop(self, key: str, default: Any = None) -> Any:
        value = self.get(key, default)
        del self[key]
        return value

    def update(self, *others: Any, **named: str) -> None:
        for key, value in dict(*others, **named).items():
            self[key] = value

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


class _Entry(PathLike):
    def __init__(self, folder: Any, name: str) -> None:
        self.name = name
        self.path = _target.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, **options: Any) -> bool:
        return os.path.isdir(self.path)

    def is_file(self, **options: Any) -> bool:
        return os.path.isfile(self.path)

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


environ = _Environment()
getenv = environ.get
fspath = fsdecode = fsencode = _target.path
readlink = _target.read_link


def getcwd() -> Any:
    return _target.interpreter().working_directory


def access(path: Any, mode: int) -> bool:
    return os.path.exists(path)


def listdir(path: Any = ".") -> list[str]:
    if not os.path.isdir(path):
        raise FileNotFoundError(f"[Errno 2] No such file or directory: {fspath(path)!r}")
    return _target.list_folder(path, "*")


def scandir(path: Any = ".") -> list[_Entry]:
    return [_Entry(path, entry) for entry in listdir(path)]


def walk(top: Any, *args: Any, **options: Any) -> Any:
    if os.path.isdir(top):
        names = _target.list_folder(top, "*")
        folders = [entry for entry in names if os.path.isdir(_target.join(top, entry))]
        yield fspath(top), folders, [entry for entry in names if entry not in folders]
        for folder in folders:
            if not os.path.islink(_target.join(top, folder)):
                yield from walk(_target.join(top, folder))
