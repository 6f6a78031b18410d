"""Laid over the real module once that has loaded."""

from typing import Any

import _target


class FFI:
    RTLD_LOCAL = 0
    RTLD_LAZY = 1
    RTLD_NOW = 2
    RTLD_NOLOAD = 4
    RTLD_DEEPBIND = 8
    RTLD_GLOBAL = 0x100
    RTLD_NODELETE = 0x1000

    def __init__(self, *args: Any, **tables: Any) -> None: ...

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def dlopen(self, name: Any, flags: int = 0) -> Any:
        _target.cffi_open(name, flags)
        return _target.something()
