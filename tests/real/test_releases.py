"""Six real releases in a folder: the verified one really works, and each rejected one really fails."""

import subprocess
import sys

import pytest
from cli import report, verified
from oracle import PYTHON, run, run_after
from test_first_command import OUTSIDE, _empty_caches, folder, shell  # noqa: F401

TORCH = "uv pip install -q torch==2.2.2 'numpy<2'"
# The package, its releases, how the environment is broken, and what must work.
CASES = {
    "small: numpy": (
        "numpy",
        ["1.24.4", "1.25.2", "1.26.4", "2.0.2", "2.1.3", "2.2.6"],
        "uv pip install -q pandas==2.0.3 numpy==2.3.0",
        "import pandas",
    ),
    "torchvision": (
        "torchvision",
        ["0.15.2", "0.16.2", "0.17.2", "0.18.1", "0.19.1", "0.20.1"],
        f"{TORCH} pillow requests setuptools==75.8.0; uv pip install -q --no-deps torchvision==0.16.0",
        "import torchvision; torchvision.extension._assert_has_ops()",
    ),
    "NCCL": (
        "nvidia-nccl-cu12",
        ["2.16.5", "2.17.1", "2.18.1", "2.18.3", "2.19.3", "2.20.5"],
        f"{TORCH}; uv pip install -q --no-deps nvidia-nccl-cu12==2.18.1",
        "import torch",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_releases(folder, name):  # noqa: F811
    package, releases, breakage, code = CASES[name]
    prefix, shelf = folder / "env", folder / "wheels"
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", prefix], check=True)
    shell(breakage, VIRTUAL_ENV=str(prefix))
    for release in releases:
        shell(f"{sys.executable} -m pip download -q --no-deps -d {shelf} {package}=={release}")
    command = [prefix / "bin/python", "-c", code]
    assert run(command).returncode != 0

    error = report(prefix, "--find-links", shelf).of("error")[0]
    fix = verified(error)[0]
    rejected = [each["description"].rstrip(".").split()[1:] for each in error["rejected_fixes"]]
    for _, release in [words for words in rejected if words[0] == package and len(words) == 2]:
        install = f"uv pip install -q --no-cache --no-deps --no-index -f {shelf} {package}=={release}"
        shell(install, VIRTUAL_ENV=str(prefix))
        assert run(command).returncode != 0, release
    done = run_after(fix, command, OUTSIDE)
    assert done.returncode == 0, (fix["command"], done.stderr)
    print(f"{fix['command']} after {rejected}")
