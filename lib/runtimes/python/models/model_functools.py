from typing import Any

import _target

cached_property = property


def update_wrapper(wrapper: Any, *args: Any, **options: Any) -> Any:
    return wrapper


total_ordering = update_wrapper
cache = _target.mark_cached


def wraps(*args: Any, **options: Any) -> Any:
    return update_wrapper


def lru_cache(maxsize: Any = None, typed: bool = False) -> Any:
    return cache(maxsize) if callable(maxsize) else cache


def partial(function: Any, /, *first: Any, **named: Any) -> Any:
    return lambda *args, **more: function(*first, *args, **{**named, **more})
