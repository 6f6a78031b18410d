from typing import Any

import _target

ModuleType = type(_target)


class SimpleNamespace:
    def __init__(self, **names: Any) -> None:
        vars(self).update(names)
