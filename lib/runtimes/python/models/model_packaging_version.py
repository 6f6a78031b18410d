import re
from typing import Any

import _target


class Version:
    """Only the release numbers are compared. Where they are equal, a suffix makes the order unknown."""

    def __init__(self, version: str) -> None:
        found: Any = re.match(r"\s*v?(\d+(?:\.\d+)*)([^+]*)", version)
        self._text = version
        self.base_version = found.group(1)
        self.release = tuple([int(number) for number in self.base_version.split(".")])
        self._key = (*self.release, 0, 0, 0, 0)[:5]
        self._is_plain = found.group(2) == ""
        self.major, self.minor, self.micro = self._key[:3]

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def __str__(self) -> str:
        return self._text

    def _is_told(self, other: Any) -> Any:
        return self._key != other._key or (self._is_plain and other._is_plain)

    def __eq__(self, other: Any) -> Any:
        return self._key == other._key if self._is_told(other) else _target.unknown()

    def __lt__(self, other: Any) -> Any:
        return self._key < other._key if self._is_told(other) else _target.unknown()

    def __le__(self, other: Any) -> Any:
        return self._key <= other._key if self._is_told(other) else _target.unknown()

    def __gt__(self, other: Any) -> Any:
        return self._key > other._key if self._is_told(other) else _target.unknown()

    def __ge__(self, other: Any) -> Any:
        return self._key >= other._key if self._is_told(other) else _target.unknown()


parse = Version
