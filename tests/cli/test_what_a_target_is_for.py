"""A check covers what people use the target for, and raises no alarm for what nothing uses."""

import shutil

import pytest
from cli import elfcheck, report
from oracle import run, run_in_root
from standins import Venv, library, program, write


@pytest.mark.parametrize("folder", ["bin", "libexec/tools"])
@pytest.mark.parametrize("has_python", [False, True])
def test_the_programs_of_a_prefix(tmp_path, folder, has_python):
    prefix = Venv(tmp_path / "prefix").prefix if has_python else tmp_path / "prefix"
    library(prefix / "lib/libkept.so.1")
    player = program(prefix / folder / "player", needs=[library(tmp_path / "libgone.so.1")])
    [error] = report(prefix)["findings"]
    assert (error["severity"], error["loader_message"]) == ("error", run([player]).stderr.strip())


@pytest.mark.parametrize(
    ("runpath", "problems"), [(None, [("warning", "library-not-found")]), ("$ORIGIN/../lib", [])]
)
def test_an_application_as_its_user_starts_it(tmp_path, runpath, problems):
    own = library(tmp_path / "app/lib/libown.so.1")
    tool = program(tmp_path / "app/bin/tool", needs=[own], runpath=runpath)
    assert (run([tool]).returncode == 0) == (problems == [])
    assert report(tmp_path / "app").problems == problems
    assert report(tmp_path / "app", "--library-path", own.parent).problems == []


@pytest.mark.parametrize("launcher", ["#!{}\n", "#!/bin/sh\n'''exec' \"{}\" \"$0\" \"$@\"\n' '''\n"])
def test_the_scripts_of_a_moved_venv(tmp_path, venv, launcher):
    for name in ("first", "second"):
        write(venv.prefix / "bin" / name, launcher.format(venv.python)).chmod(0o755)
    write(venv.prefix / "bin/optional", "#!/opt/no/perl\n").chmod(0o755)
    assert run([venv.prefix / "bin/first"]).returncode == 0
    assert report(venv.prefix).problems == []

    moved = venv.prefix.rename(tmp_path / "moved")
    assert run(["sh", "-c", moved / "bin/first"]).returncode != 0
    found = report(moved)
    assert found.problems == [("warning", "interpreter-not-found")]
    assert found["findings"][0]["library"] == str(venv.python)
    assert report(moved / "bin/first").problems == [("error", "interpreter-not-found")]
    assert elfcheck("snapshot", moved, "-o", tmp_path / "taken").returncode == 0
    assert report(tmp_path / "taken") == found


def test_a_stub_in_the_loaders_place(tmp_path, root):
    program(root / "tool")
    source = write(tmp_path / "stub.c", 'void _start(void) { __asm__("syscall" :: "a"(60), "D"(127)); }')
    stub = root / "lib64/ld-linux-x86-64.so.2"
    assert run(["cc", "-static", "-nostdlib", source, "-o", stub]).returncode == 0
    assert run_in_root(root, "/tool").returncode == 127
    [error] = report("--root", root, "/tool").of("error")
    assert (error["code"], error["library"]) == ("interpreter-not-found", "/lib64/ld-linux-x86-64.so.2")
    assert "nix-ld" in error["fixes"][0]["description"]


def test_a_running_process_is_refused():
    done = elfcheck("/proc/self")
    assert (done.returncode, "running processes" in done.stderr) == (2, True)


def test_a_plain_library_with_a_modules_name(tmp_path, venv):
    library(venv.site / "hook_cu12.abi3.so", needs=[library(tmp_path / "libcudart.so.12")])
    assert report(venv.prefix).problems == []


def test_a_variable_whose_name_starts_with_an_underscore(tmp_path, venv):
    venv.package("user", 'import ctypes, os\nif os.environ.get("_user"):\n    ctypes.CDLL("libgone.so.1")\n')
    env = {"_user": "1"}
    assert run(venv.command("import user"), env).returncode != 0
    live = report(venv.prefix, env=env)
    assert live.problems == [("error", "library-not-found")]
    assert elfcheck("snapshot", venv.prefix, "-o", tmp_path / "taken", env=env).returncode == 0
    assert report(tmp_path / "taken") == live


def test_a_known_fault_that_stops_a_scenario_which_loaded_is_new(tmp_path):
    broken = library(tmp_path / "lib/libvideo.so.1", needs=[library(tmp_path / "gone/libgone.so.1")])
    unused = program(tmp_path / "bin/unused", needs=[broken], runpath="$ORIGIN/../lib")
    app = program(tmp_path / "bin/app")
    assert elfcheck("snapshot", app.parent, "-o", tmp_path / "before").returncode == 0
    assert elfcheck(app.parent, "--format", "json", "-o", tmp_path / "known.json").returncode == 1
    comparisons = [
        ["diff", tmp_path / "before", app.parent],
        [app.parent, "--baseline", tmp_path / "known.json"],
    ]
    assert [elfcheck(*each).returncode for each in comparisons] == [0, 0]

    shutil.copy(unused, app)
    for each in comparisons:
        assert [finding["status"] for finding in report(*each)["findings"]] == ["new"]
