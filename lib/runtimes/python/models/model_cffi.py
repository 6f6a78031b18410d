"""Laid over the real package. Unlike the backend's, its dlopen also takes a library's short name."""

from typing import Any

import _target


class FFI:
    def __init__(self, backend: Any = None) -> None:
        self._backend = _target.import_module("_cffi_backend").FFI()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def cdef(self, *args: Any, **options: Any) -> None:
        _target.import_if_there("pycparser")

    def dlopen(self, name: Any, flags: int = 0) -> Any:
        before = ""
        if name is None or "." in name or "/" in name:
            try:
                return self._backend.dlopen(name, flags)
            except OSError as error:
                before = f"{error}.  Additionally, "
        import ctypes.util

        path = ctypes.util.find_library(name)
        if path is None:
            raise OSError(
                f"{before}ctypes.util.find_library() did not manage to locate a library called {name!r}"
            )
        return self._backend.dlopen(path, flags)
