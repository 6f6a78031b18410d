from typing import Any


def chain(*iterables: Any) -> Any:
    return (item for iterable in iterables for item in iterable)


def product(*iterables: Any, repeat: int = 1) -> Any:
    rows: list[tuple[Any, ...]] = [()]
    for _ in range(repeat):
        for iterable in iterables:
            rows = [(*row, item) for row in rows for item in iterable]
    return iter(rows)
