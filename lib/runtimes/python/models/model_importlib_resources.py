import contextlib
import pathlib
from typing import Any

import _target

as_file = contextlib.nullcontext


def files(anchor: Any) -> pathlib.Path:
    module = _target.import_module(anchor) if isinstance(anchor, str) else anchor
    return (
        pathlib.Path(module.__path__[0])
        if hasattr(module, "__path__")
        else pathlib.Path(module.__file__).parent
    )


def path(anchor: Any, *names: str) -> Any:
    return as_file(files(anchor).joinpath(*names))
