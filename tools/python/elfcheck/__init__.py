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
from typing import TYPE_CHECKING

from elfcheck.connection import Cancelled, Error, program
from elfcheck.display import shown
from elfcheck.options import Options, Path, as_arguments, as_request
from elfcheck.report import Binding, Change, File, Finding, Fix, LoadedFile, Report, Scenario
from elfcheck.session import Session, explain

if TYPE_CHECKING:
    from typing_extensions import Unpack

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


def check(*targets: Path, **options: Unpack[Options]) -> Report:
    """Runs `elfcheck check` with the options of the same names, and returns its JSON report.

    With no target, root or dlopen step, the target is the Python environment that makes the call.
    """
    request = as_request(options)
    # The command line has no words for these. A session has, but takes only names that are valid UTF-8.
    if request.keys() & {"environment", "working_directory", "scratch_directory"}:
        with Session(*targets, **options) as session:
            return session.check()
    arguments = ["check", "--format=json", "--fail-on=never", *as_arguments(request)]
    paths = [os.fspath(target) for target in targets]
    if not paths and "root" not in request and (request.get("imports") or not request.get("dlopen")):
        paths = [sys.prefix]
    if paths:
        arguments += ["--", *paths]

    done = subprocess.run([os.fspath(program()), *arguments], capture_output=True, check=False)
    # A scenario that was cut short gives status 2 with a report, whose verdict says so.
    if done.returncode != 0 and not (done.returncode == 2 and done.stdout):
        message = done.stderr.decode(errors="replace").strip()
        raise Error(message or f"elfcheck ended with status {done.returncode}")
    return shown(json.loads(done.stdout))
