"""Whatever a snapshot is asked, it answers as its target does or refuses."""

import random
from collections import Counter

import pytest
from cli import elfcheck
from markers import held_by
from set_ups import FORMS, SetUp, as_packages
from standins import library

SET_UPS = 6
QUESTIONS = 12


def random_question(chance, set_up):
    folders = [*set_up.path, set_up.folder / "lib64", set_up.built / "old", set_up.built / "new"]
    options = [
        ["--library-path", ":".join(map(str, chance.sample(folders, chance.randint(0, 3))))],
        ["--preload", chance.choice(folders) / "libside.so.1"],
        ["--import", chance.choice(["top", "small", "absent"])],
        ["--dlopen", chance.choice(["libmiddle.so.1", "libbase.so.1,lazy", "libm.so.6"])],
        ["--driver", "470.82"],
        ["--gpu", chance.choice(["any", "H100"])],
        ["--cpu", "x86-64-v2"],
        ["--secure"],
        ["--no-recipes"],
        ["--ignore", "library-not-found"],
    ]
    command = chance.choice(
        [["check"], ["check"], ["tree"], ["inventory"], ["why", "libside"], ["why", "base"]]
    )
    return command, [word for option in chance.sample(options, chance.randint(0, 2)) for word in option]


@pytest.mark.parametrize("form", FORMS[:2] + FORMS[3:])
def test_a_replay_is_equal_or_refused(tmp_path, built, venv, form):
    outcomes = Counter()
    for seed in range(SET_UPS):
        chance = random.Random(f"{form.__name__} {seed}")
        set_up = SetUp(built, (venv.site if form is as_packages else tmp_path) / "app", chance)
        target = form(set_up, venv)
        assert elfcheck("snapshot", *target, "-o", tmp_path / "taken").returncode == 0
        for _ in range(QUESTIONS):
            command, options = random_question(chance, set_up)
            replayed = elfcheck(*command, tmp_path / "taken", *options, "--format", "json")
            if replayed.returncode != 2:
                live = elfcheck(*command, *target, *options, "--format", "json")
                assert (replayed.returncode, replayed.stdout) == (live.returncode, live.stdout), (
                    seed,
                    command,
                    options,
                )
            outcomes[replayed.returncode == 2] += 1
    assert outcomes[False] > outcomes[True], outcomes


def test_it_holds_no_code_data_or_private_names(tmp_path):
    source = """void *dlopen(const char *, int); char data[3][9000] = {"", "trade secret"};
        static void hidden_name(void) { dlopen("libasked.so", 2); } void (*kept)(void) = hidden_name;"""
    path = library(tmp_path / "lib/libown.so", source=source)
    assert elfcheck("snapshot", path.parent, "-o", tmp_path / "taken").returncode == 0
    held = held_by(tmp_path / "taken")
    assert (b"libasked.so" in held, b"trade secret" in held, b"hidden_name" in held) == (True, False, False)


def test_it_does_not_hold_the_start_of_a_file_beside_the_libraries(tmp_path):
    folder = library(tmp_path / "app/libown.so").parent
    (folder / "settings").write_text("PASSWORD=swordfish\n")
    assert elfcheck("snapshot", folder, "-o", tmp_path / "taken").returncode == 0
    assert b"swordfish" not in held_by(tmp_path / "taken")


def test_it_holds_the_code_of_python_source_without_its_prose(tmp_path, venv):
    (venv.site / "wordy.py").write_text(
        '"""A diary."""\n# A remark\nimport ctypes\nctypes.CDLL("libasked.so")\n'
    )
    assert elfcheck("snapshot", venv.site, "-o", tmp_path / "taken").returncode == 0
    assert [word in held_by(tmp_path / "taken") for word in (b"libasked.so", b"A diary", b"A remark")] == [
        True,
        False,
        False,
    ]
    replayed = elfcheck(tmp_path / "taken", "--import", "wordy", "--format", "json")
    assert replayed.returncode == 1
    assert replayed.stdout == elfcheck(venv.site, "--import", "wordy", "--format", "json").stdout


def test_prose_that_looks_like_code_gives_the_same_in_a_replay(tmp_path, venv):
    """The quotes in the comment make the docstring's import look like code to a search of the text."""
    (venv.site / "odd").mkdir()
    (venv.site / "odd/__init__.py").write_text('# """\n"""\nimport odd._native\n"""\n')
    (venv.site / "odd/_native.py").write_text('import ctypes\nctypes.CDLL("libasked.so")\n')
    venv.record("odd", "1.0", "odd")
    assert elfcheck("snapshot", venv.site, "-o", tmp_path / "taken").returncode == 0
    assert b"import odd._native" in held_by(tmp_path / "taken")
    assert (
        elfcheck(tmp_path / "taken", "--format", "json").stdout
        == elfcheck(venv.site, "--format", "json").stdout
    )
