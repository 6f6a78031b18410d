import os

import _target


def find_library(name: str) -> str | None:
    return _target.find_library(name, os.environ.get("LD_LIBRARY_PATH"))
