"""What the packaging tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = SOURCE / "build"
EXAMPLES = SOURCE / "docs/examples"
MISSING = "libgone.so.1"


def run(
    *command: str | Path, status: int = 0, variables: dict[str, str] | None = None, cwd: Path = Path("/")
) -> str:
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (variables or {}), cwd=cwd, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def first_finding(report: str) -> tuple[str, str]:
    finding = json.loads(report)["findings"][0]
    return finding["code"], finding["library"]


def install_in_fresh_venv(folder: Path, requirement: str | Path, *options: str) -> Path:
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", *options, requirement)
    return folder


def assert_command_and_module_work(venv: Path, broken: Path) -> None:
    report = run(venv / "bin/elfcheck", broken, "--format", "json", status=1)
    assert first_finding(report) == ("library-not-found", MISSING)
    script = "import elfcheck, json, sys; print(json.dumps(elfcheck.check(sys.argv[1])))"
    assert json.loads(run(venv / "bin/python", "-c", script, broken)) == json.loads(report)
