"""Predicts dynamic loading errors without running the target.

    report = elfcheck.check("/opt/venv", imports=["torch"])
    for finding in report["findings"]:
        print(finding["severity"], finding["message"])

The work is done by the static `elfcheck` program of this package, so no library is loaded into this process.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence

from elfcheck.connection import Cancelled, Error, program
from elfcheck.display import shown
from elfcheck.report import Binding, Change, File, Finding, Fix, LoadedFile, Report, Scenario
from elfcheck.session import Options, Session, explain

__all__ = [
    "Binding",
    "Cancelled",
    "Change",
    "Error",
    "File",
    "Finding",
    "Fix",
    "LoadedFile",
    "Options",
    "Report",
    "Scenario",
    "Session",
    "check",
    "explain",
    "program",
]


def check(
    *targets: str | os.PathLike[str],
    root: str | os.PathLike[str] | None = None,
    library_path: str | None = None,
    preload: str | None = None,
    dlopen: Sequence[str] = (),
    imports: Sequence[str] = (),
    driver: str | None = None,
    platform: str | None = None,
    tag: str | None = None,
    all: bool = False,
    ignore: Sequence[str] = (),
    gpus: Sequence[str] = (),
    baseline: str | os.PathLike[str] | None = None,
) -> Report:
    """Runs `elfcheck check` with the options of the same names, and returns its JSON report.

    With no target, root or dlopen step, the target is the Python environment that makes the call.
    """
    arguments = ["check", "--format=json", "--fail-on=never"]
    single = {
        "root": root,
        "library-path": library_path,
        "preload": preload,
        "driver": driver,
        "platform": platform,
        "tag": tag,
        "baseline": baseline,
    }
    for name, value in single.items():
        if value is not None:
            arguments += [f"--{name}", os.fspath(value)]
    for name, values in {"dlopen": dlopen, "import": imports, "ignore": ignore, "gpu": gpus}.items():
        for value in [values] if isinstance(values, str) else values:
            arguments += [f"--{name}", value]
    if all:
        arguments.append("--all")
    paths = [os.fspath(target) for target in targets]
    if not paths and root is None and (imports or not dlopen):
        paths = [sys.prefix]
    if paths:
        arguments += ["--", *paths]

    done = subprocess.run([os.fspath(program()), *arguments], capture_output=True, check=False)
    # A scenario that was cut short gives status 2 with a report, whose verdict says so.
    if done.returncode != 0 and not (done.returncode == 2 and done.stdout):
        message = done.stderr.decode(errors="replace").strip()
        raise Error(message or f"elfcheck ended with status {done.returncode}")
    return shown(json.loads(done.stdout))
