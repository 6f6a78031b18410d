"""A target that is read once and asked many things."""

from __future__ import annotations

import contextlib
import copy
import os
import sys
import threading
from typing import TYPE_CHECKING, Any, List, Mapping, Sequence, cast

from elfcheck.connection import Connection, Error, Progress
from elfcheck.display import shown
from elfcheck.options import Options, Path, as_request
from elfcheck.report import Binding, Change, File, Report

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Session:
    """With no target or root, it opens the Python environment that makes the call.

    `progress` gets a stage, a count and a total. Setting `stop` ends a call with Cancelled. Once it is
    cleared the session can be used again, as it can after Ctrl-C. A method's options are laid over these.
    """

    def __init__(
        self,
        *targets: Path,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
        **options: Unpack[Options],
    ) -> None:
        has_default = (
            not targets
            and options.get("root") is None
            and (options.get("imports") or not options.get("dlopen"))
        )
        self._progress, self._stop = progress, stop
        self._opening = {
            "environment": dict(os.environ),
            **as_request(options),
            "targets": [sys.prefix] if has_default else targets,
        }
        self._changes: list[Sequence[Change]] = []
        self._connection = Connection()
        self._number = -1
        self._number = self._request("open 0 0", self._opening)[0]

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closing an original also ends the sessions that with_changes has made of it."""
        if not self._changes:
            self._connection.close()
        elif self._number:
            with contextlib.suppress(Error):
                self._connection.request(f"close {self._number} 0", {}, None, None)
        self._number = 0

    def with_changes(self, changes: Sequence[Change]) -> Session:
        """The target as it would be after these. A fix's "changes" will do."""
        changed = copy.copy(self)
        changed._number = self._request(f"change {self._number} 0", changes)[0]
        changed._changes = [*self._changes, copy.deepcopy(changes)]
        return changed

    def check(self, **options: Unpack[Options]) -> Report:
        return shown(self._ask("check", options))

    def tree(self, **options: Unpack[Options]) -> Report:
        """A check whose scenarios have their edges and dlopen calls."""
        return shown(self._ask("tree", options))

    def why(self, name: str, **options: Unpack[Options]) -> Report:
        return shown(self._ask("why", {**options, "name": name}))

    def explain(self, log: str, **options: Unpack[Options]) -> Report:
        return shown(self._ask("explain", {**options, "log": log}))

    def inventory(self, **options: Unpack[Options]) -> Report:
        return shown(self._ask("inventory", options))

    def needs(
        self, *programs: Path, unused: bool = False, copy_to: Path | None = None, **options: Unpack[Options]
    ) -> Report:
        return shown(self._ask("needs", {**options, "paths": programs, "unused": unused, "copy_to": copy_to}))

    def ldd(self, *paths: Path, relocate: bool = False) -> Report:
        return shown(self._ask("ldd", {"paths": paths, "function_relocations": relocate}))

    def inspect(self, path: Path) -> Report:
        return shown(self._ask("inspect", {"paths": [path]}))

    def snapshot(self, output: Path) -> Report:
        return shown(self._ask("snapshot", {"output": output}))

    def file(self, path: Path) -> File:
        return cast(File, self._ask("file", {"paths": [path]}))

    def bindings(self, scenario: str = "", **options: Unpack[Options]) -> list[Binding]:
        return cast(List[Binding], self._ask("bindings", {**options, "scenario": scenario}))

    def diff(self, newer: Session, **options: Unpack[Options]) -> Report:
        """A session that was opened on its own lives in another process, so its target is read again."""
        number = newer._number
        if newer._connection is not self._connection:
            number = self._request("open 0 0", newer._opening)[0]
            for changes in newer._changes:
                number = self._request(f"change {number} 0", changes)[0]
        return shown(self._request(f"diff {self._number} {number}", as_request(options))[1])

    def _ask(self, command: str, request: Mapping[str, object]) -> Any:
        return self._request(f"ask {self._number} 0", {**as_request(request), "command": command})[1]

    def _request(self, head: str, body: object) -> tuple[int, Any]:
        if not self._number:
            raise Error("the session is closed")
        if isinstance(body, dict) and "-" in body.get("targets", ()):
            raise Error("-: a session cannot read standard input")
        return self._connection.request(head, body, self._progress, self._stop)


def explain(log: str) -> Report:
    """What the errors in a log mean. Session.explain also looks for them on a target."""
    return shown(Connection().request("run 0 0", {"command": "explain", "log": log}, None, None)[1])
