from typing import Any

import _target


class Field:
    def __init__(self, make: Any) -> None:
        self._make_default = make


def field(*, default: Any = None, default_factory: Any = None, init: bool = True, **options: Any) -> Any:
    # A field that the constructor leaves out would shift the others.
    return Field(default_factory or (lambda: default)) if init else _target.unknown()


def dataclass(kind: Any = None, /, **options: Any) -> Any:
    return _target.mark_dataclass if kind is None else _target.mark_dataclass(kind)
