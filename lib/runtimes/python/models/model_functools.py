from typing import Any

cached_property = property


def update_wrapper(wrapper: Any, *args: Any, **options: Any) -> Any:
    return wrapper


cache = total_ordering = update_wrapper


def wraps(*args: Any, **options: Any) -> Any:
    return update_wrapper


def lru_cache(maxsize: Any = None, typed: bool = False) -> Any:
    return maxsize if callable(maxsize) else update_wrapper


def partial(function: Any, /, *first: Any, **named: Any) -> Any:
    return lambda *args, **more: function(*first, *args, **{**named, **more})
