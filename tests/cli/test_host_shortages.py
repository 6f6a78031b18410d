"""What this machine lacks is never taken for a fact about the target, and never crashes the program."""

import resource
import subprocess

import pytest
from cli import ELFCHECK, PLAIN, SANITIZERS, elfcheck
from standins import library, program, write


def under_limit(kind, value, *arguments):
    return subprocess.run(
        [ELFCHECK, *arguments],
        env=PLAIN | SANITIZERS,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(kind, (value, value)),
    )


@pytest.mark.parametrize("jobs", ["-j1", "-j8"])
def test_nested_imports_on_a_small_stack(venv, jobs):
    for name in "ab":
        for depth in range(200):
            write(venv.site / f"{name}{depth}.py", f"import {name}{depth + 1}\n")
        write(venv.site / f"{name}200.py", "import ctypes\nctypes.CDLL('libgone.so.1')\n")
    script = write(venv.prefix / "run.py", "import a0\nimport b0\n")
    for arguments in ([venv.prefix, jobs], [venv.prefix, script, jobs]):
        done = under_limit(resource.RLIMIT_STACK, 128 << 10, *arguments)
        expected = elfcheck(*arguments)
        assert (done.returncode, done.stdout) == (expected.returncode, expected.stdout), done.stderr


def test_a_long_chain_of_libraries_on_a_small_stack(tmp_path):
    needs = []
    for depth in range(150):
        needs = [library(tmp_path / f"lib{depth}.so", needs=needs, runpath="$ORIGIN")]
    tool = program(tmp_path / "tool", needs=needs, runpath="$ORIGIN")
    for arguments in (["tree", tool], ["graph", tool], [tool, "--format", "html"]):
        done = under_limit(resource.RLIMIT_STACK, 128 << 10, *arguments)
        assert (done.returncode, done.stdout) == (0, elfcheck(*arguments).stdout), done.stderr


@pytest.mark.parametrize("command", ["check", "inventory", "snapshot"])
def test_too_few_descriptors_give_the_right_report_or_none(tmp_path, venv, command):
    for index in range(8):
        venv.package(f"broken{index}", needs=[library(tmp_path / "libgone.so.1")])
    arguments = [command, venv.prefix, "-j8", *(["-o", tmp_path / "taken"] if command == "snapshot" else [])]
    expected = elfcheck(*arguments)
    refusals = 0
    for descriptors in [4, 4, 4, 4, 5, 5, 5, 6, 8]:
        done = under_limit(resource.RLIMIT_NOFILE, descriptors, *arguments)
        if done.returncode == 2:
            assert (done.stdout, done.stderr.endswith(": Too many open files\n")) == ("", True), done.stderr
            refusals += 1
        else:
            assert (done.returncode, done.stdout) == (expected.returncode, expected.stdout)
    assert refusals > 0
