"""What elfcheck says of a case."""

import json
import re
import subprocess
from dataclasses import dataclass

from cases import Case

SECONDS_ALLOWED = 120


@dataclass(frozen=True)
class Prediction:
    case: Case
    # For a person to run, so without the options that only serve the scoring.
    command: list[str]
    errors: list[str]
    loaded: set[str]
    # Why there is no report: a refusal, a crash or a timeout.
    no_answer: str | None = None
    # What the errors say that the program or the loader prints.
    messages: tuple[str, ...] = ()

    @property
    def has_real_message(self) -> bool:
        """Only the real last line is kept, and a crash has none. In a prediction, … is any text."""
        real = self.case.failure or ""
        if real.startswith("killed by"):
            return bool(self.errors)
        last_lines = [message.strip().rpartition("\n")[2].strip() for message in self.messages]
        patterns = [".*".join(map(re.escape, line.split("…"))) for line in last_lines if line.strip("…")]
        return any(re.search(pattern, real) for pattern in patterns)


def command_for(program: str, case: Case, *, default_check: bool = False) -> list[str]:
    imports = [] if default_check else ["--import", case.package.module]
    return [program, "--root", str(case.root.folder), case.venv, *imports]


def predict(case: Case, command: list[str]) -> Prediction:
    try:
        finished = subprocess.run(
            [*command, "--format", "json", "--no-fixes"],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_ALLOWED,
        )
    except subprocess.TimeoutExpired:
        return Prediction(case, command, [], set(), f"no answer in {SECONDS_ALLOWED} s")
    if finished.returncode not in (0, 1) or not finished.stdout:
        last_line = finished.stderr.strip().rpartition("\n")[2]
        return Prediction(case, command, [], set(), f"status {finished.returncode}: {last_line}")
    report = json.loads(finished.stdout)
    # The default check also imports the package's requirements, on which the real import may not depend.
    own = f"import {case.package.module}"
    errors = [
        f"{finding['code']}: {finding['message']}"
        for finding in report["findings"]
        if finding["severity"] == "error"
        and (
            case.failure or own in {name.split(",")[0] for name in (finding["scenario"], *finding["also_in"])}
        )
    ]
    paths = {
        file["path"]
        for scenario in report["scenarios"]
        for file in scenario["loaded"]
        if not file.get("rolled_back") and file["via"] != "assumed"
    }
    loaded = {case.root.resolve(path) for path in paths} if case.loaded else set()
    messages = tuple(
        finding.get(key, "")
        for finding in report["findings"]
        if finding["severity"] == "error"
        for key in ("program_message", "loader_message")
    )
    return Prediction(case, command, errors, loaded, messages=messages)
