"""Laid over protobuf's native module once that has loaded."""

from typing import Any

import _target


class _Message:
    def __getattr__(self, name: str) -> Any:
        return _target.unknown()

    def _CheckCalledFromGeneratedFile(self) -> None:
        """Only the code that protoc wrote before 3.19 gets here, and this runtime takes none of it."""
        _target.refuse_caller("google.protobuf", TypeError("Descriptors cannot be created directly."))


Message = _Message()
