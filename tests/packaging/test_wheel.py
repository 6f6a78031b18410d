"""The wheel, around the static program that has just been built."""

import subprocess
import sys

import pytest
from delivery import BUILD, SOURCE, assert_command_and_module_work, install_in_fresh_venv, run


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    prebuilt = f"--config-settings=cmake.define.ELFCHECK_WHEEL_PROGRAM={BUILD}/bin/elfcheck-static"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", prebuilt, "-w", folder, SOURCE)
    return next(folder.glob("elfcheck-*-py3-none-*.whl"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    return install_in_fresh_venv(tmp_path_factory.mktemp("venv"), wheel, "--no-index")


def python(venv, script):
    return run(venv / "bin/python", "-c", "import elfcheck\n" + script).strip()


def test_command_and_module(venv, broken):
    assert_command_and_module_work(venv, broken)


def test_options_reach_the_program(venv, broken):
    assert (
        python(venv, f"print(elfcheck.check('{broken}', ignore=['library-not-found'])['findings'])") == "[]"
    )
    assert "libm.so.6" in python(venv, "print(elfcheck.check(dlopen=['libm.so.6,lazy'], library_path=''))")
    assert str(venv) in python(venv, "print(elfcheck.check())")


def test_a_target_that_cannot_be_analysed_raises(venv):
    script = "try: elfcheck.check('-absent')\nexcept elfcheck.Error as error: print(error)"
    assert "-absent: No such file or directory" in python(venv, script)


def test_installation_into_a_plain_folder(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path, wheel)
    script = "import elfcheck; print(elfcheck.check('/bin/sh')['schema'])"
    assert run(sys.executable, "-c", script, variables={"PYTHONPATH": str(tmp_path)}) == "1\n"


def test_a_type_checker_knows_the_report(venv, tmp_path):
    use = "import elfcheck\nfor finding in elfcheck.check()['findings']:\n    finding['mesage']\n"
    command = ["mypy", f"--python-executable={venv}/bin/python", "-c", use]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert 'TypedDict "Finding" has no key "mesage"' in done.stdout
