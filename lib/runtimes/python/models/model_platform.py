from typing import Any

import _target

_python = _target.interpreter()


class _Uname:
    system = "Linux"
    machine = _python.machine
    node = release = version = processor = _target.unknown()

    def __iter__(self) -> Any:
        return self.system, self.node, self.release, self.version, self.machine, self.processor

    def __getitem__(self, index: int) -> Any:
        return tuple(self)[index]


uname = _Uname


def system() -> str:
    return _Uname.system


def machine() -> Any:
    return _Uname.machine


def architecture(*args: Any, **options: Any) -> tuple[str, Any]:
    return "64bit" if "64" in machine() or machine() == "s390x" else "32bit", _target.unknown()


def libc_ver(*args: Any, **options: Any) -> Any:
    return _target.unknown() if _python.is_musl else ("glibc", _target.unknown())


def mac_ver() -> Any:
    return "", ("", "", ""), ""


def win32_ver() -> Any:
    return "", "", "", ""


def python_implementation() -> str:
    return "CPython"


def python_version_tuple() -> tuple[str, ...]:
    return tuple(str(number) for number in _python.version[:3])


def python_version() -> str:
    return ".".join(python_version_tuple())
