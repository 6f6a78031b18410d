import glob
import os
from typing import Any

import _target


class Path(os.PathLike[str]):
    def __init__(self, *parts: Any) -> None:
        text = _target.join(*parts)
        self._text = text.rstrip("/") or text or "."

    def __fspath__(self) -> str:
        return self._text

    __str__ = as_posix = __fspath__

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Path) and self._text == other._text

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def joinpath(self, *others: Any) -> "Path":
        return Path(self._text, *others)

    __truediv__ = joinpath

    def __rtruediv__(self, other: Any) -> "Path":
        return Path(other, self._text)

    @classmethod
    def cwd(cls) -> "Path":
        return Path(os.getcwd())

    @classmethod
    def home(cls) -> "Path":
        return Path(os.path.expanduser("~"))

    @property
    def parent(self) -> "Path":
        return Path(os.path.dirname(self._text))

    @property
    def parents(self) -> Any:
        pieces = self._text.split("/")
        return [Path("/".join(pieces[:count]) or "/") for count in range(len(pieces) - 1, 0, -1)]

    @property
    def name(self) -> str:
        return os.path.basename(self._text)

    @property
    def stem(self) -> str:
        return os.path.splitext(self.name)[0]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1]

    @property
    def suffixes(self) -> list[str]:
        return ["." + piece for piece in self.name.lstrip(".").split(".")[1:]]

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(piece or "/" for piece in self._text.split("/"))

    def match(self, pattern: str) -> Any:
        return _target.unknown() if "/" in pattern else _target.matches(self.name, pattern)

    def with_name(self, name: str) -> "Path":
        return self.parent / name

    def with_suffix(self, suffix: str) -> "Path":
        return self.with_name(self.stem + suffix)

    def absolute(self) -> "Path":
        return Path(os.getcwd(), self._text)

    def resolve(self, strict: bool = False) -> "Path":
        return Path(os.path.realpath(self._text))

    def expanduser(self) -> "Path":
        return Path(os.path.expanduser(self._text))

    def is_absolute(self) -> bool:
        return os.path.isabs(self._text)

    def exists(self) -> bool:
        return os.path.exists(self._text)

    def is_file(self) -> bool:
        return os.path.isfile(self._text)

    def is_dir(self) -> bool:
        return os.path.isdir(self._text)

    def is_symlink(self) -> bool:
        return os.path.islink(self._text)

    def iterdir(self) -> Any:
        return (self / name for name in os.listdir(self._text))

    def glob(self, pattern: str) -> Any:
        return (Path(path) for path in glob.iglob(_target.join(self._text, pattern), recursive=True))

    def rglob(self, pattern: str) -> Any:
        return self.glob("**/" + pattern)

    def open(self, mode: str = "r", *args: Any, **options: Any) -> Any:
        return open(self._text, mode)

    def read_text(self, *args: Any, **options: Any) -> Any:
        return self.open().read()


PurePath = PosixPath = PurePosixPath = Path
