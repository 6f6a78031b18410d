import sys
from typing import Any

import _target


def extend_path(path: Any, name: str) -> list[str]:
    parent, _, leaf = name.rpartition(".")
    folders = [
        _target.join(folder, leaf) for folder in (sys.modules[parent].__path__ if parent else sys.path)
    ]
    return [*path, *[folder for folder in folders if folder not in path and _target.kind_of(folder)]]
