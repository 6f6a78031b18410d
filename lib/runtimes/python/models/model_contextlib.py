from typing import Any

import _target

contextmanager = _target.context_manager


class nullcontext:
    def __init__(self, enter_result: Any = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> Any:
        return self.enter_result

    def __exit__(self, *exception: Any) -> None: ...


class suppress:
    def __init__(self, *kinds: Any) -> None:
        self._kinds = kinds

    def __enter__(self) -> None: ...

    def __exit__(self, kind: Any, *details: Any) -> bool:
        return kind is not None and issubclass(kind, self._kinds)


class ExitStack:
    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: Any) -> None: ...

    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def enter_context(self, manager: Any) -> Any:
        return manager.__enter__()
