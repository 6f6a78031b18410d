from typing import Any

import _target


def copy(value: Any) -> Any:
    if isinstance(value, (list, dict, set)):
        return value.copy()
    return value if isinstance(value, (str, int, tuple)) else _target.unknown()


def deepcopy(value: Any, memo: Any = None) -> Any:
    return value if isinstance(value, (str, int)) else _target.unknown()
