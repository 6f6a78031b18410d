"""No private text of a target reaches a report or a snapshot, and a replay still gives the same report."""

import random

import markers
import pytest
from cli import SOURCE, elfcheck, report
from markers import Markers, held_by
from standins import write

SEEDS = range(2)
FORMATS = [["--format", form] for form in ("json", "sarif", "html")] + [["-v"]]
LOG = b"OSError: libgone.so.1: cannot open shared object file: No such file or directory\n"


def assert_nothing_leaks(mark, tmp_path, target, codes, env=None):
    live = report(*target, env=env)
    assert {finding["code"] for finding in live["findings"]} >= codes

    taken = tmp_path / "taken"
    done = elfcheck("snapshot", *target, "-o", taken, env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert mark.found_in(held_by(taken)) == []
    assert mark.found_in(done.stdout) == []
    assert report(taken) == live

    commands = [["check"], ["tree"], ["graph"], ["why", "libgone"], ["explain", "-"], ["inventory"]]
    for arguments in [[*command, *target] for command in commands] + [["diff", taken, *target[:1]]]:
        for form in FORMATS:
            done = elfcheck(*arguments, *form, env=env, stdin=LOG)
            assert done.returncode != 2, done.stderr
            assert mark.found_in(done.stdout + done.stderr) == [], (arguments, form)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("question", ["environment", "import", "script"])
def test_of_a_python_environment(tmp_path, seed, question):
    mark = Markers(random.Random(f"{question} {seed}"))
    venv, script, path = markers.environment(tmp_path, mark)
    env = markers.variables(mark) | {"PYTHONPATH": str(path)}
    more = {"environment": [], "import": ["--import", "edited"], "script": [script]}[question]
    codes = {"library-not-found"} if more else {"library-not-found", "files-missing"}
    assert_nothing_leaks(mark, tmp_path, [venv.prefix, *more], codes, env)


@pytest.mark.parametrize("seed", SEEDS)
def test_of_a_folder_of_libraries(tmp_path, seed):
    mark = Markers(random.Random(seed))
    folder = markers.library_folder(tmp_path / "app/lib", mark)
    assert_nothing_leaks(mark, tmp_path, [folder], {"undefined-symbol"})
    assert mark.found_in(elfcheck("ldd", "-r", folder / "libown.so").stdout) == []
    # It is asked to show the file in full, and so lists every symbol.
    assert set(mark.found_in(elfcheck("inspect", folder / "libown.so").stdout)) <= {"a private symbol"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("command", "code"), [("/app", "library-not-found"), ("/entry", "entry-point")])
def test_of_an_image(tmp_path, root, seed, command, code):
    mark = Markers(random.Random(seed))
    layout = markers.image(root, tmp_path / "image", mark, command)
    assert_nothing_leaks(mark, tmp_path, [layout], {code, "preload-ignored"})


def test_with_own_source_keeps_the_source_and_no_variable(tmp_path):
    mark = Markers(random.Random(0))
    venv, script, path = markers.environment(tmp_path, mark)
    env = markers.variables(mark) | {"PYTHONPATH": str(path)}
    taken = tmp_path / "taken"
    assert (
        elfcheck("snapshot", venv.prefix, script, "--with-own-source", "-o", taken, env=env).returncode == 0
    )
    found = mark.found_in(held_by(taken))
    assert {"a script: constant", "editable: body", "on PYTHONPATH: constant"} <= set(found)
    assert [place for place in found if "variable" in place or "conda" in place or "URL:" in place] == []
    assert report(taken) == report(venv.prefix, script, env=env)


def test_a_snapshot_of_a_script_holds_no_file_that_it_does_not_import(tmp_path, venv):
    write(tmp_path / "path/stray.py", "import strays_own_import\n")
    script = write(tmp_path / "train.py", "import json\n")
    env = {"PYTHONPATH": str(tmp_path / "path")}
    assert elfcheck("snapshot", venv.prefix, script, "-o", tmp_path / "taken", env=env).returncode == 0
    assert b"strays_own_import" not in held_by(tmp_path / "taken")
    assert elfcheck(tmp_path / "taken", "--import", "stray").returncode == 2


def test_a_replay_with_another_search_path_says_that_source_was_cut(tmp_path, venv):
    script = write(tmp_path / "train.py", 'import ctypes\nprint("hello")\nctypes.CDLL("libgone.so.1")\n')
    assert elfcheck("snapshot", venv.prefix, script, "-o", tmp_path / "taken").returncode == 0
    remarks = [
        [each for each in report(tmp_path / "taken", *options)["assumptions"] if "own source" in each]
        for options in ([], ["--library-path", "/usr/lib"])
    ]
    assert list(map(len, remarks)) == [0, 1]


def test_a_variable_that_names_the_library_is_kept(tmp_path, venv):
    """Its name looks like a secret's, and its value is what the check is about."""
    venv.package("keys", 'import ctypes, os\nctypes.CDLL(os.environ["KEYRING_LIBRARY"])\n')
    venv.record("keys", "1.0", "keys")
    env = {"KEYRING_LIBRARY": "/opt/keys/libkeys.so"}
    live = report(venv.prefix, env=env)
    assert live.only("library-not-found")["library"] == "/opt/keys/libkeys.so"
    assert elfcheck("snapshot", venv.prefix, "-o", tmp_path / "taken", env=env).returncode == 0
    assert report(tmp_path / "taken") == live


def test_a_snapshot_of_format_2_opens_and_a_snapshot_of_it_is_clean(tmp_path):
    """The file holds each of these words in a different place. testdata/snapshots/README.md lists them."""
    old = SOURCE / "testdata/snapshots/version-2-python.snapshot"
    secrets = [b"made0up0" + place for place in (b"step", b"source", b"variable", b"requirement", b"history")]
    assert [secret in held_by(old) for secret in secrets] == [True] * 5
    found = report(old)
    assert sorted(found.problems) == [("error", "library-not-found"), ("warning", "files-missing")]
    assert "made0up0" not in elfcheck(old, "-v").stdout

    assert elfcheck("snapshot", old, "-o", tmp_path / "clean").returncode == 0
    assert b"made0up0" not in held_by(tmp_path / "clean")
    assert report(tmp_path / "clean") == found
