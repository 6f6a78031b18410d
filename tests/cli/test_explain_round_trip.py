"""What `check` says that one will see leads `explain` back to that finding, and to no other."""

import random

import pytest
from cli import report
from oracle import run
from set_ups import FORMS, SetUp, as_packages
from standins import EXTENSION_SUFFIX, library, write

SET_UPS = 25


def identity(finding):
    return [finding.get(key) for key in ("code", "object", "library", "symbol")]


def explained(log, *arguments):
    return [identity(each) for each in report("explain", "-", *arguments, stdin=log.encode())["findings"]]


@pytest.mark.parametrize("form", FORMS)
def test_the_loaders_errors(tmp_path, built, venv, form):
    tried = 0
    for seed in range(SET_UPS):
        folder = (venv.site if form is as_packages else tmp_path) / "app"
        set_up = SetUp(built, folder, random.Random(f"explain {form.__name__} {seed}"))
        arguments = [*form(set_up, venv), "--preload", set_up.env["LD_PRELOAD"], "--no-fixes"]
        errors = [each for each in report(*arguments).of("error") if "loader_message" in each]
        for error in errors:
            # Two files that miss one library print the same words.
            alike = [identity(each) for each in errors if each["loader_message"] == error["loader_message"]]
            [found] = explained(error.get("program_message", error["loader_message"]), *arguments)
            assert found in alike, (seed, set_up.faults, error["loader_message"])
            tried += 1
    assert tried >= SET_UPS // 2


def without_init(venv):
    venv.package("app").unlink()
    library(venv.site / f"app/_native{EXTENSION_SUFFIX}", ["PyInit_other"])


def for_another_python(venv):
    module = venv.package("app")
    module.rename(module.with_name("_native.cpython-38-x86_64-linux-gnu.so"))


def with_source(source):
    return lambda venv: venv.package("app", source)


BREAKAGES = {
    "no PyInit": without_init,
    "another Python": for_another_python,
    "a missing module": with_source("import gone"),
    "a missing name": with_source("from helper import gone"),
    "a missing attribute": with_source("import helper\nhelper.gone"),
    "a missing parameter": with_source("import helper\nhelper.work(gone=1)"),
    "a missing symbol": lambda venv: venv.package("app", calls=["gone"]),
}


@pytest.mark.parametrize("name", BREAKAGES)
def test_pythons_errors(venv, name):
    write(venv.site / "helper/__init__.py", "def work(): pass")
    venv.record("helper", "2", "helper")
    BREAKAGES[name](venv)
    venv.record("app", "1", "app", ["helper"])
    venv.package("bystander", calls=["other"])
    venv.record("bystander", "1", "bystander")
    [error] = [each for each in report(venv.prefix).of("error") if each["scenario"] == "import app"]
    real = run(venv.command("import app")).stderr
    assert explained(real, venv.prefix) == [identity(error)]
    assert explained(error.get("program_message") or error["loader_message"], venv.prefix) == [
        identity(error)
    ]


def test_a_missing_operator_leads_to_the_extension_of_its_package(venv):
    library(venv.site / "vision/_C.so", calls=["gone"])
    write(
        venv.site / "vision/__init__.py",
        "import ctypes, os\n"
        "try:\n    ctypes.CDLL(os.path.dirname(__file__) + '/_C.so')\nexcept OSError:\n    pass",
    )
    venv.record("vision", "1", "vision")
    venv.package("bystander", calls=["other"])
    [found] = explained("RuntimeError: operator vision::nms does not exist", venv.prefix)
    assert found[1] == str(venv.site / "vision/_C.so")
