"""Real packages as the user's own project: their source is cut, and a replay gives the same report."""

import shutil

import downloads
import pytest
from cli import elfcheck, report
from markers import held_by
from standins import Venv


@pytest.mark.parametrize(
    ("requirement", "phrase"),
    [
        ("pyzbar==0.1.9", b"Unsupported bits-per-pixel"),
        ("python-magic==0.4.27", b"magic_getparam not implemented"),
        ("numpy==2.2.6", b"Polynomial must be 1d only"),
    ],
    ids=["small-pyzbar", "small-magic", "numpy"],
)
def test_a_package_on_pythonpath(tmp_path, requirement, phrase):
    with downloads.wheel(requirement) as site:
        project = shutil.copytree(site, tmp_path / "project", ignore=shutil.ignore_patterns("*.dist-info"))
    target, env = Venv(tmp_path / "env").prefix, {"PYTHONPATH": str(project)}
    for options, is_held in (([], False), (["--with-own-source"], True)):
        done = elfcheck("snapshot", target, *options, "-o", tmp_path / "taken", env=env)
        assert (done.returncode, done.stderr) == (0, "")
        assert (phrase in held_by(tmp_path / "taken")) == is_held
        assert report(tmp_path / "taken") == report(target, env=env)
