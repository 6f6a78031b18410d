from typing import Any

import _target

fnmatch = fnmatchcase = _target.matches


def filter(names: Any, pattern: str) -> list[str]:
    return [name for name in names if fnmatch(name, pattern)]
