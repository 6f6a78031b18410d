import os
import sys
from typing import Any

import _target

_python = _target.interpreter()
PREFIXES = [_python.prefix]
ENABLE_USER_SITE = _python.prefix == _python.base_prefix
USER_BASE = os.environ.get("PYTHONUSERBASE") or os.path.expanduser("~/.local")


def addsitedir(folder: Any, known_paths: Any = None) -> None:
    if _target.path(folder) not in sys.path:
        sys.path.append(_target.path(folder))


def getsitepackages(prefixes: Any = None) -> list[str]:
    return [folder for folder in _python.site_folders if folder not in _python.added_folders]
