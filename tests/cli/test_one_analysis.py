"""How a report looks changes nothing else."""

import json
import random
import re

import pytest
from cli import elfcheck
from set_ups import FORMS, SetUp, as_packages
from standins import extension, library, write


def assert_all_forms_agree(*arguments):
    def ask(*form):
        return elfcheck(*arguments, "--fail-on", "warning", *form)

    plain = ask("--format", "json")
    findings = json.loads(plain.stdout)["findings"]
    for form in ([], ["-v"], ["-q"], ["--format", "html"], ["--format", "sarif"]):
        assert ask(*form).returncode == plain.returncode, form
    for detail in ("-v", "-q"):
        assert json.loads(ask("--format", "json", detail).stdout)["findings"] == findings
    codes = sorted(finding["code"] for finding in findings)
    results = json.loads(ask("--format", "sarif").stdout)["runs"][0]["results"]
    assert sorted(result["ruleId"] for result in results) == codes
    assert (
        sorted(re.findall(r"^(?:error|warning|note)\[([a-z-]+)\]", ask("-v").stdout, re.MULTILINE)) == codes
    )


@pytest.mark.parametrize("form", FORMS)
def test_over_random_set_ups(tmp_path, built, venv, form):
    for seed in range(8):
        folder = (venv.site if form is as_packages else tmp_path) / "app"
        assert_all_forms_agree(*form(SetUp(built, folder, random.Random(seed)), venv))


def test_where_a_recipe_describes_the_code(tmp_path, venv):
    library(tmp_path / "libs/libverbs.so.1", needs=[library(tmp_path / "libgone.so.1")])
    source = (
        'void* dlopen(const char*, int); void* kept; void later(void) { kept = dlopen("libverbs.so.1", 2); }'
    )
    extension(venv.site / "engine", "_core", source=source)
    write(venv.site / "engine/__init__.py", "from . import _core")
    recipe = write(
        tmp_path / "engine.toml",
        'format = 1\n[[package]]\nmodule = "engine"\nsteps = [{ open = "engine/_core.*so" }]\n',
    )
    assert_all_forms_agree(venv.prefix, "--recipe", recipe, "--library-path", tmp_path / "libs")
