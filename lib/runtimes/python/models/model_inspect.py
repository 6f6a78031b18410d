import sys
from typing import Any

currentframe = sys._getframe


def getfile(value: Any) -> Any:
    names = getattr(value, "f_globals", None) or getattr(value, "__globals__", None)
    return value.__file__ if names is None else names["__file__"]


getsourcefile = getabsfile = getfile
