"""If an engine is made to give up on a target that fails, the report has the failure or a gap there."""

import json
import random
import shutil

import pytest
from cli import elfcheck
from oracle import run, run_in_root
from standins import copy_with_libraries, extension, library, program, small_image, write


def assert_failure_or_gap(scenarios, *arguments):
    """Says whether it was the gap."""
    done = elfcheck(*arguments, "--no-fixes", "--format", "json")
    found = json.loads(done.stdout)
    if any(
        each.get("library") == "libgone.so.1" and each["severity"] != "note" for each in found["findings"]
    ):
        return False
    gaps = [gap for gap in found["gaps"] if gap["scenario"] in scenarios]
    assert gaps, found
    is_cut_short = any(gap["cut_short"] for gap in found["gaps"])
    assert found["verdict"] == ("incomplete" if is_cut_short else "passes")
    assert any(each["code"] == "not-analysed" for each in found["findings"]) == is_cut_short
    return True


@pytest.fixture
def gone(tmp_path):
    return library(tmp_path / "far/from/all/libgone.so.1")


def nested_calls(statement):
    calls = [f"def f{i}(): f{i + 1}()  # ctypes" for i in range(400)]
    return "\n".join(["import ctypes", *calls, f"def f400(): {statement}", "f0()"])


# Each takes the name of the next module, and gives source that imports it in a way that is hard to follow.
OBSTACLES = {
    "steps": lambda name: 'T = ""\n' + 'T += "0123456789abcdef"\n' * 20000 + f"import {name}",
    "nesting": lambda name: nested_calls(f"import {name}"),
    "computed name": lambda name: (
        f"import importlib, os\nimportlib.import_module('{name}' + str(os.getpid())[:0])"
    ),
    "busy helper": lambda name: (
        f"def work(last):\n  for i in range(100): x = i + 1\n  if last: import {name}\n"
        "for turn in range(20): work(turn == 19)"
    ),
    "too large": lambda name: f"import {name}\n" + "#" * (17 << 20),
    "bytecode": lambda name: f"import {name}",
    "plain": lambda name: f"import {name}",
}


def test_python(tmp_path, venv, gone):
    native = extension(tmp_path / "built", "last", needs=[gone])
    hidden = 0
    for seed, obstacle in enumerate([*OBSTACLES] * 3):
        chance = random.Random(seed)
        package = venv.site / "chain"
        shutil.rmtree(package, ignore_errors=True)
        files = ["__init__", *(f"part{i}" for i in range(chance.randrange(4)))]
        place = chance.randrange(len(files))
        for i, (file, following) in enumerate(zip(files, [*files[1:], "last"], strict=True)):
            path = write(
                package / f"{file}.py", OBSTACLES[obstacle if i == place else "plain"](f"chain.{following}")
            )
            if i == place and obstacle == "bytecode":
                compiled = f"import py_compile; py_compile.compile('{path}', '{path}c')"
                assert run(venv.command(compiled)).returncode == 0
                path.unlink()
        shutil.copy(native, package)
        assert "libgone.so.1" in run(venv.command("import chain")).stderr
        script = write(tmp_path / "train.py", "import chain")
        hidden += assert_failure_or_gap({"import chain"}, venv.prefix, "--import", "chain")
        hidden += assert_failure_or_gap({"import chain"}, venv.prefix)
        hidden += assert_failure_or_gap({str(script)}, script, venv.prefix)
    assert hidden > 10


SCRIPT_OBSTACLES = {
    "commands": "/bin/true\n" * 2100 + "exec {next}",
    "size": "#" * 300_000 + "\nexec {next}",
    "nesting": "if :; then " * 60 + "exec {next}" + "; fi" * 60,
    "computed name": "exec $(/bin/echo {next})",
    "eval": 'eval "$(/bin/echo exec {next})"',
    "recursion": 'f() {{ case $1 in {deep}) exec {next};; esac; f "x$1"; }}\nf x',
    "plain": "exec {next}",
}


def test_the_shell(tmp_path, gone):
    root = tmp_path / "root"
    copy_with_libraries(root, "/bin/sh", "/bin/true", "/bin/echo")
    program(root / "app", needs=[gone])
    hidden = 0
    for seed, obstacle in enumerate([*SCRIPT_OBSTACLES] * 2):
        chance = random.Random(seed)
        # A long chain is an obstacle by itself.
        names = [f"/step{i}.sh" for i in range(20 if obstacle == "plain" else chance.randint(1, 4))]
        place = chance.randrange(len(names))
        for i, (name, following) in enumerate(zip(names, [*names[1:], "/app"], strict=True)):
            text = SCRIPT_OBSTACLES[obstacle if i == place else "plain"].format(
                next=following, deep="x" * 150
            )
            write(root / name[1:], f"#!/bin/sh\n{text}\n").chmod(0o755)
        assert "libgone.so.1" in run_in_root(root, names[0]).stderr
        image = small_image(root, names[:1])
        hidden += assert_failure_or_gap({"container start"}, image)
        assert elfcheck("snapshot", image, "-o", tmp_path / "taken").returncode == 0
        assert_failure_or_gap({"container start"}, tmp_path / "taken")
    assert hidden > 5


@pytest.mark.parametrize("seed", range(4))
def test_machine_code(tmp_path, gone, seed):
    library(tmp_path / "libbroken.so.1", needs=[gone])
    chance = random.Random(seed)
    names = [f'"libabsent{i}.so"' for i in range(600)]
    names.insert(chance.randrange(500, 600), 'getenv("NAME")' if seed == 0 else '"libbroken.so.1"')
    functions = "".join(
        f"void open{i}(void) {{ kept = dlopen({name}, 2); }}\n" for i, name in enumerate(names)
    )
    calls = "".join(f"open{i}(); say();" for i in range(len(names)))
    source = f"""#include <dlfcn.h>
        #include <stdio.h>
        #include <stdlib.h>
        void* kept;
        {functions}
        void say(void) {{ const char* error = dlerror(); if (error) puts(error); }}
        int main(void) {{ {calls} }}"""
    app = library(tmp_path / "app", source=source, flags=["-pie"], runpath="$ORIGIN")
    assert "libgone.so.1" in run([app], {"NAME": "libbroken.so.1"}).stdout
    assert_failure_or_gap({str(app)}, app)
