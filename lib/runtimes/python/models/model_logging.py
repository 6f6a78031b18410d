"""A call that is not followed may change the lists that it is given. These are known not to."""

from typing import Any

import _target


def debug(*args: Any, **options: Any) -> None: ...


info = warning = error = exception = critical = debug


class _Logger:
    debug = info = warning = error = exception = critical = print

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()


def getLogger(name: Any = None) -> _Logger:
    return _Logger()
