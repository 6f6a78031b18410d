from typing import Any

TYPE_CHECKING = False


def cast(kind: Any, value: Any) -> Any:
    return value


def final(decorated: Any) -> Any:
    return decorated


overload = override = no_type_check = final
