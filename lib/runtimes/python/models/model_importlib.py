from typing import Any

import _target


def import_module(name: str, package: Any = None) -> Any:
    rest = name.lstrip(".")
    if rest != name:
        base = package.rsplit(".", len(name) - len(rest) - 1)[0]
        name = base + "." + rest if rest else base
    return _target.import_module(name)


def reload(module: Any) -> Any:
    return module
