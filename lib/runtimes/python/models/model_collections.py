from typing import Any

import _target


def OrderedDict(*args: Any, **named: Any) -> Any:
    return dict(*args, **named)


class defaultdict(dict[Any, Any]):
    def __init__(self, factory: Any = None, /, *args: Any, **named: Any) -> None:
        self._factory = factory
        self._entries = dict(*args, **named)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entries, name)

    def __contains__(self, key: Any) -> bool:
        return key in self._entries

    def __setitem__(self, key: Any, value: Any) -> None:
        self._entries[key] = value

    def __getitem__(self, key: Any) -> Any:
        if key not in self._entries:
            self._entries[key] = self._factory() if self._factory else _target.unknown()
        return self._entries[key]
