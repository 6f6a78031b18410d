from typing import Any

import _target


class SimpleNamespace:
    def __init__(self, **names: Any) -> None:
        vars(self).update(names)


def ModuleType(name: str, doc: Any = None) -> Any:
    return _target.new_module(name)
