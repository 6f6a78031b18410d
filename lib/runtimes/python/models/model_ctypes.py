from typing import Any

import _target

_ABSENT = ("WinDLL", "OleDLL", "windll", "oledll", "WINFUNCTYPE", "WinError", "HRESULT", "GetLastError")

RTLD_LOCAL = DEFAULT_MODE = 0
RTLD_GLOBAL = 0x100


class CDLL:
    _FuncPtr = _func_flags_ = _func_restype_ = _target.unknown()

    def __init__(
        self, name: Any, mode: int = DEFAULT_MODE, handle: Any = None, *args: Any, **options: Any
    ) -> None:
        self._name = name
        self._handle = _target.ctypes_open(name, mode) if handle is None else _target.unknown()

    def __getitem__(self, name: str) -> Any:
        return _target.find_symbol(self._handle, name)

    __getattr__ = __getitem__


class LibraryLoader:
    def __init__(self, kind: Any) -> None:
        self._dlltype = kind

    def LoadLibrary(self, name: Any) -> Any:
        return self._dlltype(name)

    __getitem__ = LoadLibrary

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._dlltype(name)


PyDLL = CDLL
cdll = pydll = LibraryLoader(CDLL)


def _prototype(source: Any = None, *args: Any) -> Any:
    return source[1][source[0]] if isinstance(source, tuple) else _target.something()


def CFUNCTYPE(*types: Any, **options: Any) -> Any:
    return _prototype


PYFUNCTYPE = CFUNCTYPE
