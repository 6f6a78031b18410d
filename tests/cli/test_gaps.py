"""What a report says of the places where the analysis gave up, and what they do to findings."""

import json
import shutil

import pytest
from cli import elfcheck, report
from oracle import run, run_in_root
from standins import OPENER, copy_with_libraries, extension, library, program, small_image, write

ENDLESS = "import ctypes\n" + "while True:\n  while True: ctypes.CDLL('libc.so.6')\n" * 200


def reasons(found):
    return [gap["reason"] for gap in found["gaps"]]


def test_a_target_that_was_followed_in_full_has_none(tmp_path, venv):
    venv.package("plain")
    for target in (venv.prefix, program(tmp_path / "app")):
        found = report(target)
        assert (found["verdict"], found["gaps"]) == ("passes", [])
    assert elfcheck(tmp_path / "app").stdout == "No failure found in 1 scenario.\n"


def test_a_package_that_is_cut_short_warns_unless_it_was_asked_for(venv):
    write(venv.site / "endless.py", ENDLESS)
    found = report(venv.prefix)
    assert (found["verdict"], found.problems) == ("incomplete", [("warning", "not-analysed")])

    asked = elfcheck(venv.prefix, "--import", "endless")
    assert asked.returncode == 2
    assert asked.stdout.endswith("1 scenario was cut short; -v lists it.\n")
    assert "endless.py" in asked.stderr
    assert elfcheck(venv.prefix, "--import", "endless", "--fail-on", "warning").returncode == 2
    assert elfcheck(venv.prefix, "--import", "endless", "--ignore", "not-analysed").returncode == 0


def test_an_error_beats_a_scenario_that_is_cut_short(tmp_path, venv):
    write(venv.site / "endless.py", ENDLESS)
    script = write(tmp_path / "train.py", "import endless")
    broken = program(tmp_path / "app", needs=[library(tmp_path / "libgone.so.1")])
    assert report(script, venv.prefix, broken)["verdict"] == "fails"


def test_a_healthy_report_has_ten_lines_at_most_and_ends_with_its_extent(tmp_path, venv):
    gone = library(tmp_path / "libgone.so.1")
    driver = library(tmp_path / "libcuda.so.1")
    for i in range(6):
        source = "import ctypes, os\ntry: from . import _native\nexcept ImportError: pass\n"
        venv.package(f"optional{i}", source + "ctypes.CDLL(str(os.getpid()))" * (i < 3), needs=[gone, driver])
    lines = elfcheck(venv.prefix).stdout.splitlines()
    assert len(lines) <= 10
    assert (
        lines[-1]
        == "No failure found in 8 scenarios (6 notes). 3 loads could not be followed; -v lists them."
    )
    assert elfcheck(venv.prefix, "-v").stdout.count("\ngap: ") == 3


@pytest.mark.parametrize(("caught", "severity"), [(False, "warning"), (True, "note")])
def test_an_unknown_load_lowers_a_finding_and_is_named_in_it(venv, caught, severity):
    part = library(venv.site / "other/lib/libpart.so.1")
    imports = "try: from . import _native\nexcept ImportError: pass" if caught else "from . import _native"
    venv.package(
        "user", f"import ctypes, os\nctypes.CDLL('libc.so.6' + str(os.getpid())[:0])\n{imports}", needs=[part]
    )
    assert ("libpart.so.1" in run(venv.command("import user")).stderr) != caught
    for options in ([], ["--import", "user"]):
        finding = report(venv.prefix, *options).only("library-not-found")
        assert finding["severity"] == severity
        assert any("user/__init__.py:2" in sentence for sentence in finding["evidence"])


def test_a_package_whose_name_is_not_ascii(tmp_path, venv):
    venv.package("café", needs=[library(tmp_path / "libgone.so.1")])
    [error] = report(venv.prefix).of("error")
    assert error["loader_message"] in run(venv.command("import café")).stderr


def test_an_environment_of_pypy_is_no_pass(tmp_path):
    interpreter = program(tmp_path / "pypy/bin/pypy3.10")
    write(tmp_path / "env/pyvenv.cfg", f"home = {interpreter.parent}\n")
    write(tmp_path / "env/lib/pypy3.10/site-packages/mine.py", "")
    (tmp_path / "env/bin").mkdir()
    (tmp_path / "env/bin/python").symlink_to(interpreter)
    done = elfcheck(tmp_path / "env", "--format", "json")
    assert (done.returncode, reasons(json.loads(done.stdout))) == (2, ["other-interpreter"])


def test_in_a_crowded_folder_a_program_is_still_a_host_and_the_rest_is_a_gap(tmp_path):
    for i in range(401):
        write(tmp_path / f"file{i}", "")
    plug_in = library(tmp_path / "spell.so", calls=["register"])
    found = report(plug_in)
    assert (found.problems, reasons(found)) == ([("error", "undefined-symbol")], ["host-limit"])
    source = OPENER % ("load", "RTLD_NOW") + "int main(int count, char** names) { return load(names[1]); }"
    app = library(tmp_path / "editor", ["register"], source=source, flags=["-pie", "-rdynamic"])
    assert run([app, plug_in]).returncode == 0
    assert report(plug_in)["findings"] == []


def test_a_search_path_that_only_running_would_tell_lowers_a_finding(tmp_path):
    root = tmp_path / "root"
    copy_with_libraries(root, "/bin/sh", "/bin/echo")
    program(root / "opt/app/bin/app", needs=[library(root / "opt/app/lib/libown.so.1")])
    script = "#!/bin/sh\nexport LD_LIBRARY_PATH=$(/bin/echo /opt/app/lib)\nexec /opt/app/bin/app\n"
    write(root / "start", script).chmod(0o755)
    assert run_in_root(root, "/start").returncode == 0
    found = report(small_image(root, ["/start"]))
    assert found.problems == [("warning", "library-not-found")]
    assert "LD_LIBRARY_PATH in full" in found["findings"][0]["evidence"][-1]

    (root / "opt/app/lib/libown.so.1").unlink()
    assert report(small_image(root, ["/start"])).problems == [("error", "library-not-found")]


def test_an_image_whose_command_is_cut_short_is_not_passed(tmp_path):
    root = tmp_path / "root"
    copy_with_libraries(root, "/bin/sh", "/bin/echo")
    done = elfcheck(small_image(root, ["sh", "-c", "exec $(/bin/echo sh)"]), "--format", "json")
    assert (done.returncode, reasons(json.loads(done.stdout))) == (2, ["computed-command"])


@pytest.mark.parametrize("hiding", [ENDLESS, "import ctypes, os\nctypes.CDLL(str(os.getpid()))"])
def test_nothing_is_fixed_under_a_gap(tmp_path, venv, hiding):
    extension(venv.site / "mine", "_native")
    source = write(venv.site / "mine/__init__.py", "import ctypes\nctypes.CDLL('libgone.so.1')")
    assert elfcheck(venv.prefix, "--format", "json", "-o", tmp_path / "known.json").returncode == 1
    shutil.copytree(venv.prefix, tmp_path / "old", symlinks=True)
    comparisons = [
        ["diff", tmp_path / "old", venv.prefix],
        [venv.prefix, "--baseline", tmp_path / "known.json"],
    ]

    write(source, hiding)
    for each in comparisons:
        found = report(*each)
        assert "fixed" not in [finding["status"] for finding in found["findings"]]
        assert "libgone.so.1" in found["remarks"][0]

    write(source, "import ctypes")
    for each in comparisons:
        assert [finding["status"] for finding in report(*each)["findings"]] == ["fixed"]
